//! Cuts a TCP stream into messages, in the ways of RFC 6587: by their length, or at a line feed or a NUL.

use std::io;

use tokio_util::bytes::{Buf, BytesMut};
use tokio_util::codec::Decoder;

pub(super) const MAX_MESSAGE_BYTES: usize = 256 << 10;

#[derive(Debug, PartialEq)]
pub(super) enum Frame {
    Message(BytesMut),
    TooLong,
}

#[derive(Default)]
pub(super) struct Framing {
    /// Whether messages follow their length, and do not end at a line feed. The first byte tells.
    counted: Option<bool>,
    /// Whether messages end in a NUL alone, and so may hold line feeds. The first message tells.
    ends_in_nul: Option<bool>,
    /// What is left of a message that is too long: so many bytes, or the rest of the line.
    skip_bytes: usize,
    skip_line: bool,
}

fn invalid(cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

impl Framing {
    fn counted(&mut self, input: &mut BytesMut) -> io::Result<Option<Frame>> {
        const MOST_DIGITS: usize = 9;
        let digits = input.iter().take(MOST_DIGITS).take_while(|byte| byte.is_ascii_digit()).count();
        let length = input[..digits].iter().fold(0, |length, digit| length * 10 + usize::from(digit - b'0'));
        match input.get(digits) {
            None => Ok(None),
            Some(b' ') if length > MAX_MESSAGE_BYTES => {
                self.skip_bytes = digits + 1 + length;
                Ok(Some(Frame::TooLong))
            }
            Some(b' ') if input.len() <= digits + length => Ok(None),
            Some(b' ') => Ok(Some(Frame::Message(input.split_to(digits + 1 + length).split_off(digits + 1)))),
            Some(_) => Err(invalid("expected the length of a message, so the connection is closed")),
        }
    }

    /// Where the first message ends.
    fn end(&mut self, input: &[u8]) -> Option<usize> {
        let first = memchr::memchr2(b'\n', 0, input)?;
        let ends_in_nul = *self.ends_in_nul.get_or_insert_with(|| {
            let next_message = memchr::memmem::find(input, b"\n<").unwrap_or(input.len());
            memchr::memchr(0, &input[..next_message]).is_some_and(|nul| matches!(input.get(nul + 1), None | Some(b'<')))
        });
        match input[first] {
            _ if ends_in_nul => memchr::memchr(0, input),
            b'\n' => Some(first),
            // Here a NUL ends a message only if another begins after it.
            _ => {
                let line_feed = memchr::memchr(b'\n', input);
                memchr::memmem::find(&input[..line_feed.unwrap_or(input.len())], b"\0<").or(line_feed)
            }
        }
    }

    fn delimited(&mut self, input: &mut BytesMut) -> Option<Frame> {
        match self.end(input) {
            Some(end) if end <= MAX_MESSAGE_BYTES => Some(Frame::Message(input.split_to(end))),
            None if input.len() <= MAX_MESSAGE_BYTES => None,
            _ => {
                self.skip_line = true;
                Some(Frame::TooLong)
            }
        }
    }
}

impl Decoder for Framing {
    type Item = Frame;
    type Error = io::Error;

    fn decode(&mut self, input: &mut BytesMut) -> io::Result<Option<Frame>> {
        let skipped = self.skip_bytes.min(input.len());
        self.skip_bytes -= skipped;
        input.advance(skipped);
        if self.skip_line {
            let end = self.end(input);
            self.skip_line = end.is_none();
            input.advance(end.unwrap_or(input.len()));
        }
        input.advance(input.iter().take_while(|&&byte| byte == 0 || byte.is_ascii_whitespace()).count());
        let counted = match (self.counted, input.first()) {
            (_, None) => return Ok(None),
            (Some(counted), _) => counted,
            (None, Some(first @ (b'<' | b'1'..=b'9'))) => *self.counted.insert(*first != b'<'),
            // A web page can make a browser send HTTP here, with lines of its choice in the body.
            (None, Some(_)) => {
                return Err(invalid("it starts with no priority or length, so the connection is closed"));
            }
        };
        if counted { self.counted(input) } else { Ok(self.delimited(input)) }
    }

    fn decode_eof(&mut self, input: &mut BytesMut) -> io::Result<Option<Frame>> {
        match self.decode(input)? {
            None if input.is_empty() => Ok(None),
            None if self.counted == Some(true) => Err(invalid("the connection ended within it")),
            None => Ok(Some(Frame::Message(input.split()))),
            frame => Ok(frame),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_message_tells_whether_a_line_feed_ends_one() {
        for (stream, expected) in [
            ("<1>a\nb\0<1>c\n<d\0", &["<1>a\nb", "<1>c\n<d"][..]),
            ("<1>a\0b\n<1>c\0<1>d\n", &["<1>a\0b", "<1>c", "<1>d"]),
        ] {
            let (mut framing, mut input) = (Framing::default(), BytesMut::from(stream));
            let frames: Vec<_> = std::iter::from_fn(|| framing.decode(&mut input).unwrap()).collect();
            assert_eq!(frames, expected.iter().map(|&text| Frame::Message(text.into())).collect::<Vec<_>>());
        }
    }

    #[test]
    fn messages_come_out_whole_however_the_stream_is_cut() {
        let mut random = fastrand::Rng::with_seed(1);
        for end in ["", "\n", "\0"].repeat(7) {
            let lengths = [1, 9, 300, MAX_MESSAGE_BYTES - 3, MAX_MESSAGE_BYTES - 2];
            let messages: Vec<_> = (0..8).map(|_| format!("<1>{}", "7".repeat(lengths[random.usize(..5)]))).collect();
            let frame =
                |text: &String| if end.is_empty() { format!("{} {text}", text.len()) } else { format!("{text}{end}") };
            let stream: String = messages.iter().map(frame).collect();
            let (mut framing, mut input, mut frames) = (Framing::default(), BytesMut::new(), Vec::new());
            let mut rest = stream.as_bytes();
            while !rest.is_empty() {
                let most = if random.bool() { 4 } else { 200_000 };
                input.extend_from_slice(rest.split_off(..random.usize(1..most).min(rest.len())).unwrap());
                frames.extend(std::iter::from_fn(|| framing.decode(&mut input).unwrap()));
            }
            assert_eq!(framing.decode_eof(&mut input).unwrap(), None);
            let expected = messages.iter().map(|text| match text.len() > MAX_MESSAGE_BYTES {
                true => Frame::TooLong,
                false => Frame::Message(text.as_str().into()),
            });
            assert!(frames.into_iter().eq(expected));
        }
    }
}
