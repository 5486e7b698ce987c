//! Parquet and Arrow, held to JSON Lines with the same records.

use std::sync::Arc;

use arrow_array::types::{Int8Type, Int64Type};
use arrow_array::{
    ArrayRef, Decimal128Array, DictionaryArray, Float32Array, Int64Array, ListArray, RecordBatch, StringArray,
    StructArray, TimestampMillisecondArray,
};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use hypermon_adapters::Source;
use parquet::arrow::ArrowWriter;
use parquet::file::metadata::ParquetMetaDataReader;

use crate::{decode, read, request, try_read};

fn shared(array: impl arrow_array::Array + 'static) -> ArrayRef {
    Arc::new(array)
}

fn sample() -> RecordBatch {
    let user = [("id", shared(Int64Array::from(vec![7, 8]))), ("zip", shared(StringArray::from(vec!["007", "12"])))];
    let price = Decimal128Array::from(vec![Some(1250), None]).with_precision_and_scale(9, 2).unwrap();
    let marks = [Some(vec![Some(1), Some(2)]), Some(vec![])];
    RecordBatch::try_from_iter([
        ("ts", shared(TimestampMillisecondArray::from(vec![1_500, 86_400_000]).with_timezone("+01:00"))),
        ("user", shared(StructArray::try_from(user.to_vec()).unwrap())),
        ("price", shared(price)),
        ("share", shared(Float32Array::from(vec![0.1, f32::NAN]))),
        ("page", shared(DictionaryArray::<Int8Type>::from_iter([Some("/a"), None]))),
        ("marks", shared(ListArray::from_iter_primitive::<Int64Type, _, _>(marks))),
    ])
    .unwrap()
}

const SAMPLE_AS_JSON: &str = r#"{"ts":"1970-01-01T00:00:01.500Z","user":{"id":7,"zip":"007"},"price":12.50,"share":0.1,"page":"/a","marks":[1,2]}
{"ts":"1970-01-02T00:00:00Z","user":{"id":8,"zip":"12"},"price":null,"share":null,"page":null,"marks":[]}
"#;

fn parquet(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn arrow_file(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn arrow_stream(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn a_row_gives_the_fields_of_the_same_json_object() {
    let batch = sample();
    for fields in ["$time,ts,price,share,page", "user.zip,marks.1,absent", "user,user.id,marks", "$text", "absent"] {
        let expected = read("a.jsonl", SAMPLE_AS_JSON, fields);
        for bytes in [parquet(&batch), arrow_file(&batch), arrow_stream(&batch)] {
            assert_eq!(read("a", bytes, fields), expected, "{fields}");
        }
        assert_eq!(decode(&Source::from_arrow("a", vec![batch.clone()]), &request(None, fields)).unwrap(), expected);
    }
}

#[test]
fn rows_are_numbered_across_chunks() {
    let batch = RecordBatch::try_from_iter([("n", shared(Int64Array::from_iter_values(1..=10_000)))]).unwrap();
    let expected: Vec<String> = (1..=10_000).map(|row| format!("{row}: {row}")).collect();
    assert_eq!(read("a", parquet(&batch), "n"), expected);
    assert_eq!(read("a", arrow_file(&batch), "n"), expected);
}

#[test]
fn only_the_needed_columns_are_read() {
    let mut bytes = parquet(&sample());
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&bytes::Bytes::from(bytes.clone())).unwrap();
    for column in metadata.row_group(0).columns().iter().filter(|column| column.column_path().string() != "user.zip") {
        let (start, length) = column.byte_range();
        bytes[start as usize..][..length as usize].fill(0xff);
    }
    assert_eq!(read("a", &bytes, "user.zip"), ["1: 007", "2: 12"]);
    assert!(try_read("a", &bytes, "user.id").unwrap_err().starts_with("a:1: cannot read on from this row"));
}

#[test]
fn nothing_is_lost_silently() {
    let far = RecordBatch::try_from_iter([("at", shared(TimestampMillisecondArray::from(vec![i64::MAX])))]).unwrap();
    assert_eq!(read("a", parquet(&far), "at"), ["1! `at` is a date or time out of range"]);
    let joined = arrow_stream(&sample()).repeat(2);
    assert!(try_read("a", joined, "page").unwrap_err().contains("more follows the end of the stream"));
    let numbers = || shared(Int64Array::from(vec![1]));
    let twice = RecordBatch::try_from_iter([("n", numbers()), ("n", numbers())]).unwrap();
    assert!(try_read("a", arrow_file(&twice), "n").unwrap_err().contains("several columns are named `n`"));
}

#[test]
fn a_file_that_is_cut_off_is_an_error() {
    for whole in [parquet(&sample()), arrow_file(&sample())] {
        for length in (8..whole.len()).step_by(7) {
            assert!(try_read("a", &whole[..length], "page").is_err(), "{length}");
        }
    }
}
