//! Aligned, coloured columns for a terminal.

use std::io;

use hypermon_specs::printable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const GAP: usize = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Bad,
    Good,
    Notable,
}

impl Tone {
    /// Escapes `text`, and colours it if asked to.
    pub fn paint(self, text: &str, colour: bool) -> String {
        let code = match self {
            _ if !colour || text.is_empty() => return printable(text).into_owned(),
            Self::Plain => return printable(text).into_owned(),
            Self::Strong => "1",
            Self::Faint => "2",
            Self::Bad => "1;31",
            Self::Good => "1;32",
            Self::Notable => "1;33",
        };
        format!("\x1b[{code}m{}\x1b[0m", printable(text))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    text: String,
    tone: Tone,
    /// The further columns that it covers.
    extra: usize,
}

impl Cell {
    pub fn new(text: &str, tone: Tone) -> Self {
        Self { text: printable(text).into_owned(), tone, extra: 0 }
    }

    pub fn across(self, columns: usize) -> Self {
        Self { extra: columns - 1, ..self }
    }
}

#[derive(Default)]
pub struct Grid {
    pub rows: Vec<Vec<Cell>>,
}

impl Grid {
    fn widths(&self) -> Vec<usize> {
        let mut cells: Vec<_> = self.rows.iter().flat_map(|row| placed(row)).collect();
        cells.sort_by_key(|(_, cell)| cell.extra);
        let mut widths = vec![0; cells.iter().map(|(column, cell)| column + cell.extra + 1).max().unwrap_or(0)];
        for (column, cell) in cells {
            let room = room(&widths, column, cell);
            widths[column + cell.extra] += cell.text.width().saturating_sub(room);
        }
        widths
    }

    pub fn width(&self) -> usize {
        self.widths().iter().map(|width| width + GAP).sum()
    }

    pub fn write(&self, out: &mut impl io::Write, colour: bool) -> io::Result<()> {
        let widths = self.widths();
        for row in &self.rows {
            let mut line = " ".repeat(GAP);
            for (column, cell) in placed(row) {
                line += &cell.tone.paint(&cell.text, colour);
                line += &" ".repeat(room(&widths, column, cell) - cell.text.width() + GAP);
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// Each cell with its first column.
fn placed(row: &[Cell]) -> impl Iterator<Item = (usize, &Cell)> {
    row.iter().scan(0, |next, cell| Some((std::mem::replace(next, *next + cell.extra + 1), cell)))
}

fn room(widths: &[usize], column: usize, cell: &Cell) -> usize {
    widths[column..=column + cell.extra].iter().sum::<usize>() + cell.extra * GAP
}

/// At most `width` columns of `text`, among them the character at byte `focus` of it.
pub fn cut(text: &str, width: usize, focus: usize) -> String {
    let whole = printable(text);
    if whole.width() <= width {
        return whole.into_owned();
    }
    let (before, after) = text.split_at(text.floor_char_boundary(focus));
    let (before, after) = (printable(before), printable(after));
    let fitting = |characters: &mut dyn Iterator<Item = char>, mut room: usize| -> Vec<char> {
        let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0).max(1)).map(|left| room = left).is_some();
        characters.take_while(fits).collect()
    };
    let lead_room = (width / 2).max(width.saturating_sub(after.width() + 1));
    let lead: String = fitting(&mut before.chars().rev(), lead_room).into_iter().rev().collect();
    let lead = if lead.len() < before.len() { format!("…{lead}") } else { lead };
    let room = width.saturating_sub(lead.width());
    if after.width() <= room {
        return lead + &after;
    }
    lead + &String::from_iter(fitting(&mut after.chars(), room.saturating_sub(1))) + "…"
}
