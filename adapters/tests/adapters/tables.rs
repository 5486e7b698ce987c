//! CSV as people and spreadsheets save it.

use hypermon_adapters::LineDecoder;
use hypermon_specs::Format;

use crate::{read, request, show, try_read, without_lines};

pub const TABLE: &str = "Results\n\nname;votes;share\n\"Zoë; A\";1.138;12,5\n\"two\nlines\";=\"51\";\n";

#[test]
fn every_way_to_save_a_table_gives_the_same_values() {
    for text in [
        "name,votes,share\nZoë A,1138,12.5\nBo,51,-3\n",
        "\u{feff}name,votes,share\r\nZoë A,\"1,138\",12.5\r\n\r\nBo,=\"51\",-3",
        "name,votes,share\rZoe\u{308} A,1138,1.25E+1\rBo,51.0,−3\r",
        "Name ; VOTES ;Share\nZoë\u{a0}A;1.138;12,5\n  \nBo;51;(3)\n;;\n",
        "sep=;\nname;votes;share\nZoë A;1\u{202f}138;12,5\nBo;５１;3-\n",
        "share\tname\tvotes\t\n12.5\tZoë A\t1,138\t\n-3\tBo\t51\t\n",
        "Results, ward 2\n\nname|votes|share\nZoë A|1138|12.5\nBo|51|-3\n",
        "Exported,today,\nRows,2,\n,,\nname,votes,share\nZoë A,1138,\"12,5\"\nname,votes,share\nBo,51,-3\n",
        "who,how many,how many\n\"name\", \"votes\", \"share\"\n\"Zoë A\", \"1138\", 12.5\nBo, 51, -3\n",
    ] {
        assert_eq!(without_lines(read("a.csv", text, "name,votes,share")), ["Zoë A|1138|12.5", "Bo|51|-3"], "{text}");
    }
}

#[test]
fn a_decimal_comma_counts_even_far_below_the_header() {
    let text = format!("a;b\n{}1;2,5\n", "1;2\n".repeat(3_000));
    assert_eq!(read("a.csv", text, "b").last().unwrap(), "3002: 2.5");
}

#[test]
fn a_title_that_arrives_first_is_not_taken_for_the_header() {
    let mut decoder = LineDecoder::new(&request(Some(Format::Csv), "b"), "pipe").unwrap();
    let lines = (1..).zip(["Results, ward 2\n", "a;b\n", "1;2,5\n"]);
    assert_eq!(show(lines.map(|(number, line)| decoder.push(line.as_bytes(), number))), ["3: 2.5"]);
}

#[test]
fn ids_and_lists_stay_text() {
    assert_eq!(
        read("a.csv", "a,b,c\n007,16475e81,\"1,2\"\n1.2.3,1-2,\"1,2,3\"\n", "a,b,c"),
        ["2: 007|16475e81|1,2", "3: 1.2.3|1-2|1,2,3"]
    );
}

#[test]
fn rows_keep_their_lines_and_text() {
    assert_eq!(
        read("a.csv", TABLE, "name,votes,$text"),
        ["4: Zoë; A|1138|\"Zoë; A\";1.138;12,5", "5: two\nlines|51|\"two\nlines\";=\"51\";"]
    );
    assert_eq!(
        read("a.csv", "a,b,c\n1,2\n1,2,3,4\nTotal\n", "a,c"),
        [
            "2: 1|null",
            "3! the header has 3 columns, but this row has 4",
            "4! the header has 3 columns, but this row has 1",
        ]
    );
}

#[test]
fn columns_with_no_name_or_the_same_one_can_be_read() {
    assert_eq!(read("a.csv", ",x,x,X\n0,1,2,3\n", "column1,x,x_2,X"), ["2: 0|1|2|3"]);
    assert!(try_read("a.csv", "Ab,aB\n1,2\n", "ab").unwrap_err().contains("in case alone"));
}

#[test]
fn a_date_and_a_time_of_day_make_the_time() {
    assert_eq!(read("a.csv", "Date,Time\n2024-01-31,14:05:09\n", "$time"), ["2: 1706709909"]);
    assert!(read("a.csv", "Date,Time\n01/02/2024,14:05:09\n", "$time")[0].contains("day or the month first"));
}

#[test]
fn a_date_that_is_a_number_is_not_taken_for_seconds() {
    let records = read("a.csv", "date\n19700102\n45304\n", "$time");
    assert_eq!(records[0], "2: 86400");
    assert!(records[1].contains("spreadsheet's day number"));
}

#[test]
fn a_stray_quote_does_not_swallow_rows() {
    for text in ["a,b\n1,2\n3,\"x\n4,y\n", "a,b\n1,2\n3,\"x\n4,\"y\"\n"] {
        assert!(try_read("a.csv", text, "a").unwrap_err().starts_with("a.csv:3: a quote opens a cell"));
        let mut decoder = LineDecoder::new(&request(Some(Format::Csv), "a"), "post").unwrap();
        let records = show([decoder.push(text.as_bytes(), 1), decoder.finish()]);
        assert_eq!((&records[..2], &records[2][..10]), (&["2: 1".to_owned(), "4: 4".to_owned()][..], "3! a quote"));
    }
}

#[test]
fn random_tables_read_back_across_chunks_and_pushes() {
    let mut random = fastrand::Rng::with_seed(3);
    let (mut text, mut expected, mut line) = ("id,note\n".to_owned(), Vec::new(), 2);
    for id in 0..6_000 {
        let inner: String = (0..random.usize(..200))
            .map(|_| random.choice("abcdefghijklmnop ,\"\n".chars().collect::<Vec<_>>()).unwrap())
            .collect();
        text += &format!("{id},\"<{}>\"\n", inner.replace('"', "\"\""));
        expected.push(format!("{line}: {id}|<{inner}>"));
        line += 1 + inner.matches('\n').count();
    }
    assert_eq!(read("a.csv", &text, "id,note"), expected);
    let mut decoder = LineDecoder::new(&request(None, "id,note"), "a.csv").unwrap();
    let pushed = show(
        (1..).zip(text.lines().take(1_000)).map(|(number, line)| decoder.push(format!("{line}\n").as_bytes(), number)),
    );
    assert!(pushed.len() > 100 && expected.starts_with(&pushed));
}
