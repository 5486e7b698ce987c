//! Syslog over UDP, and over TCP.

mod framing;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use hypermon_adapters::LineDecoder;
use hypermon_server::Token;
use hypermon_server::handle::{Handle, Submission};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio_util::codec::FramedRead;
use tokio_util::sync::CancellationToken;

use framing::{Frame, Framing, MAX_MESSAGE_BYTES};

const NAME: &str = "<syslog>";
const MAX_CONNECTIONS: usize = 512;
const QUEUE_BYTES: usize = 16 << 20;
/// What a queued message takes beside its text.
const OVERHEAD_BYTES: usize = 64;
const MESSAGES_PER_BATCH: usize = 8_192;
/// After a stop, sockets are read for this long.
const DRAIN_TIME: Duration = Duration::from_millis(250);
const TOKEN_OPENING: &[u8] = b"[hypermon token=\"";

pub(crate) struct Sockets {
    tcp: TcpListener,
    udp: UdpSocket,
    address: SocketAddr,
}

pub(crate) async fn bind(wanted: SocketAddr, token: Option<&Token>) -> Result<Sockets> {
    Token::require(token, wanted)?;
    let failure = || format!("cannot take syslog on {wanted}");
    let tcp = TcpListener::bind(wanted).await.with_context(failure)?;
    let address = tcp.local_addr()?;
    Ok(Sockets { tcp, udp: UdpSocket::bind(address).await.with_context(failure)?, address })
}

impl Sockets {
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub async fn serve(self, token: Option<Token>, handle: Handle, stopping: CancellationToken) -> Result<()> {
        let (sender, queued) = mpsc::unbounded_channel();
        let intake = Intake { sender, room: Arc::new(Semaphore::new(QUEUE_BYTES)), token, handle: handle.clone() };
        let receive = async move {
            tokio::select! {
                () = intake.datagrams(&self.udp) => {}
                () = intake.connections(&self.tcp) => {}
                () = async { stopping.cancelled().await; tokio::time::sleep(DRAIN_TIME).await } => {}
            }
            Ok(())
        };
        tokio::try_join!(receive, submit(queued, handle)).map(drop)
    }
}

type Queued = (Vec<u8>, OwnedSemaphorePermit);

#[derive(Clone)]
struct Intake {
    sender: mpsc::UnboundedSender<Queued>,
    room: Arc<Semaphore>,
    token: Option<Token>,
    handle: Handle,
}

impl Intake {
    async fn datagrams(&self, socket: &UdpSocket) {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let Ok((length, peer)) = socket.recv_from(&mut buffer).await else { continue };
            let Some(line) = self.line(&buffer[..length], peer) else { continue };
            match self.room.clone().try_acquire_many_owned((line.len() + OVERHEAD_BYTES) as u32) {
                Ok(room) => _ = self.sender.send((line, room)),
                Err(_) => self.drop_message(peer, "the queue is full; TCP would wait"),
            }
        }
    }

    async fn connections(&self, listener: &TcpListener) {
        let mut open = JoinSet::new();
        loop {
            tokio::select! {
                accepted = listener.accept(), if open.len() < MAX_CONNECTIONS => match accepted {
                    Ok((stream, peer)) => _ = open.spawn(self.clone().connection(stream, peer)),
                    Err(error) => {
                        tracing::warn!("cannot accept a syslog connection: {error}");
                        tokio::time::sleep(Duration::from_secs(1)).await;
                    }
                },
                Some(_) = open.join_next() => {}
            }
        }
    }

    async fn connection(self, stream: TcpStream, peer: SocketAddr) {
        let mut frames = FramedRead::new(stream, Framing::default());
        while let Some(frame) = frames.next().await {
            match frame {
                Ok(Frame::Message(message)) => {
                    let Some(line) = self.line(&message, peer) else { continue };
                    let room = self.room.clone().acquire_many_owned((line.len() + OVERHEAD_BYTES) as u32).await;
                    let _ = room.map(|room| self.sender.send((line, room)));
                }
                Ok(Frame::TooLong) => {
                    self.drop_message(peer, &format!("it is longer than {} KiB", MAX_MESSAGE_BYTES >> 10));
                }
                Err(error) if error.kind() == io::ErrorKind::ConnectionReset => return,
                Err(error) => return self.drop_message(peer, &error.to_string()),
            }
        }
    }

    /// The message as one line, with `#012` for a line break as rsyslog writes it, and without the token.
    fn line(&self, message: &[u8], peer: SocketAddr) -> Option<Vec<u8>> {
        let end = message.iter().rposition(|byte| !b"\r\n\0".contains(byte))?;
        let mut line = message[..=end].split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"#012"[..]);
        if let Some(token) = &self.token {
            let start = memchr::memmem::find(&line, TOKEN_OPENING).map(|at| at + TOKEN_OPENING.len());
            let place = start.and_then(|start| Some(start..start + memchr::memchr(b'"', &line[start..])?));
            let Some(place) = place.filter(|place| token.admits(&line[place.clone()])) else {
                self.drop_message(peer, "it lacks the right `[hypermon token=\"...\"]`");
                return None;
            };
            line.drain(place);
        }
        line.push(b'\n');
        Some(line)
    }

    fn drop_message(&self, peer: SocketAddr, cause: &str) {
        let count = self.handle.meters.dropped_messages.add(1);
        if count.is_power_of_two() {
            tracing::warn!("dropped a syslog message from {} ({count} so far): {cause}", peer.ip());
        }
    }
}

async fn submit(mut queued: mpsc::UnboundedReceiver<Queued>, handle: Handle) -> Result<()> {
    let (mut messages, mut line) = (Vec::new(), 1);
    // It knows the last message, which the next one may say was repeated.
    let mut reading = handle.reading();
    let mut decoder = LineDecoder::new(&reading.syslog_request, NAME)?;
    while let count @ 1.. = queued.recv_many(&mut messages, MESSAGES_PER_BATCH).await {
        let (lines, _room): (Vec<_>, Vec<_>) = messages.drain(..).unzip();
        if !Arc::ptr_eq(&reading, &handle.reading()) {
            reading = handle.reading();
            decoder = LineDecoder::new(&reading.syslog_request, NAME)?;
        }
        let preparer = reading.preparer.clone();
        let decode = move || (vec![preparer.prepare(decoder.push(&lines.concat(), line))], decoder);
        let batches;
        (batches, decoder) = tokio::task::spawn_blocking(decode).await?;
        if handle.submit(Submission { batches, ..Submission::default() }).await.is_err() {
            break;
        }
        line += count as u64;
    }
    Ok(())
}
