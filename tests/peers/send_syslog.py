"""Sends generated messages with Python's own syslog handler, to the port that is given."""

import logging
import logging.handlers
import socket
import sys

for kind in [socket.SOCK_DGRAM, socket.SOCK_STREAM]:
    handler = logging.handlers.SysLogHandler(("127.0.0.1", int(sys.argv[1])), socktype=kind)
    for message in ['{"url":"/cart"}', "two\nlines", "1 apple"]:
        handler.emit(logging.makeLogRecord({"msg": message, "levelname": "INFO"}))
    handler.close()
