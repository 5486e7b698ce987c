//! Folders, compression, encodings and limits.

use std::fs;

use hypermon_adapters::{MAX_RECORD_BYTES, Source, discover};
use hypermon_specs::Format;

use crate::{decode, gzip, read, request, try_read};

#[test]
fn compression_encoding_and_line_ends_make_no_difference() {
    let text = "{\"a\":\"é\"}\n\n{\"a\":2}\n";
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for bytes in [
        [gzip(&text.as_bytes()[..7]), gzip(&text.as_bytes()[7..])].concat(),
        zstd::encode_all(text.as_bytes(), 1).unwrap(),
        utf16(u16::to_le_bytes),
        gzip(&utf16(u16::to_be_bytes)),
        format!("\u{feff}{}", text.trim_end()).into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
    ] {
        assert_eq!(read("a.log", bytes, "a"), ["1: é", "3: 2"]);
    }
}

#[test]
fn unreadable_files_name_the_cause() {
    let packed = gzip(&[b'\n'; 1000]);
    assert!(try_read("a.gz", &packed[..packed.len() - 9], "a").unwrap_err().starts_with("cannot read a.gz"));
    assert!(try_read("a.xz", b"\xfd7zXZ", "a").unwrap_err().contains("unpack an archive first"));
    assert!(try_read("a.csv", "a\0,\0b\0\n\0".repeat(4), "a").unwrap_err().contains("UTF-16"));
    assert!(discover(&["no/such/file".into()], &request(None, "a")).unwrap_err().to_string().contains("no/such/file"));
}

#[test]
fn a_long_line_is_read_and_one_past_the_limit_is_refused() {
    let long = format!("{{\"a\":1}}\n{{\"pad\":\"{}\",\"a\":2}}\n{{\"a\":3}}", "x".repeat(900_000));
    assert_eq!(read("a.jsonl", long, "a"), ["1: 1", "2: 2", "3: 3"]);
    let endless = [&b"{}\n"[..], &vec![b'x'; MAX_RECORD_BYTES + 1]].concat();
    assert_eq!(
        try_read("a.jsonl", endless, "a").unwrap_err(),
        "a.jsonl:2: this record is longer than the limit of 64 MiB"
    );
}

#[test]
fn chunks_cover_the_file_and_number_its_lines() {
    let text: String = (1..=40_000).map(|n| format!("{{\"n\":{n},\"pad\":\"abcdefgh\"}}\n")).collect();
    let source = Source::from_bytes("a.jsonl", text.as_bytes());
    let chunks: Vec<_> = source.open(&request(None, "n")).unwrap().map(Result::unwrap).collect();
    assert!(chunks.len() > 3);
    assert_eq!(Some(chunks.iter().map(|chunk| chunk.bytes_on_disk()).sum()), source.size());
    assert_eq!(read("a.jsonl", text, "n"), (1..=40_000).map(|n| format!("{n}: {n}")).collect::<Vec<_>>());
}

#[test]
fn a_folder_gives_its_files_in_name_order_with_ballots_kept_apart() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["b/2.blt", "c.BLT.gz", "a.blt", "labels.txt", "README.md", ".git/x.blt"] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "2 1\n1 1 0\n0\n").unwrap();
    }
    let ballots = request(Some(Format::Blt), "ballot");
    let sources = discover(&[folder.path().into()], &ballots).unwrap();
    let names: Vec<&str> = sources.iter().map(|source| &source.name()[folder.path().as_os_str().len() + 1..]).collect();
    assert_eq!(names, ["a.blt", "b/2.blt", "c.BLT.gz"]);
    let ids: Vec<String> = sources.iter().flat_map(|source| decode(source, &ballots).unwrap()).collect();
    assert_eq!(ids, ["2: 1", "2: 2:1", "2: 3:1"]);
    let error = discover(&[folder.path().into()], &request(Some(Format::Gpx), "lat")).unwrap_err();
    assert!(error.to_string().ends_with("holds no gpx files"));
}

#[test]
fn a_binary_table_is_not_read_as_text_in_any_build() {
    for (start, feature, is_built_in) in
        [("PAR1", "parquet", cfg!(feature = "parquet")), ("PK\x03\x04", "spreadsheets", cfg!(feature = "spreadsheets"))]
    {
        let error = crate::try_read("a.csv", format!("{start},a\n1,2\n"), "a").unwrap_err();
        let expected = if is_built_in { "damaged".into() } else { format!("`--features {feature}`") };
        assert!(error.contains(&expected), "{error}");
    }
}
