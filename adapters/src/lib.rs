//! Turns the bytes of logs and data files into records for hypermon.
