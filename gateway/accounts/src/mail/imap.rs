//! IMAP's commands and answers. `imap-proto` parses; this frames, and keeps each within its limits.

use std::time::Duration;

use hexis_protocol::Secret;
use imap_proto::Response;

use super::connection::{Connection, Protocol, Server, sasl};
use crate::error::quoted;
use crate::{Account, AccountError, Result};

/// Of all that one command brings.
const MAX_ANSWER: usize = 48 << 20;
/// Of brackets. The parser recurses, and a sender chooses how deep a mail's parts are nested.
const MAX_DEPTH: usize = 48;

pub(super) struct Imap {
    connection: Connection,
    /// In upper case.
    capabilities: Vec<String>,
    tags: u32,
    /// Whether an answer was left half read, so that no other can be told from it.
    is_broken: bool,
}

/// A command, in the pieces between which the server must say that it may go on.
pub(super) struct Command(Vec<Vec<u8>>);

#[derive(Default)]
pub(super) struct Answer {
    /// The untagged responses, but for those that are nested too deep.
    lines: Vec<Vec<u8>>,
    pub is_ok: bool,
    /// The last line, after its tag.
    pub words: String,
}

impl Command {
    pub fn new(words: &str) -> Self {
        Self(vec![words.into()])
    }

    /// Only for what Hexis has written itself.
    pub fn words(mut self, words: &str) -> Self {
        self.0.last_mut().into_iter().for_each(|last| last.extend(words.bytes()));
        self
    }

    /// A space, and any text as one string.
    pub fn text(self, text: &str) -> Self {
        let text = text.replace('\0', "");
        if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            return self
                .words(&format!(" \"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")));
        }
        self.bytes(text.as_bytes())
    }

    pub fn bytes(self, bytes: &[u8]) -> Self {
        self.words(&format!(" {{{}}}", bytes.len())).then(bytes)
    }

    fn then(mut self, bytes: &[u8]) -> Self {
        self.0.push(bytes.to_vec());
        self
    }
}

impl Answer {
    /// Those that can be read. A server may send others unasked.
    pub fn responses(&self) -> impl Iterator<Item = Response<'_>> {
        self.lines.iter().filter_map(|line| Some(Response::parse(line).ok()?.1))
    }

    /// The words of each response that begins with `name`.
    pub fn listed<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let lines = self.lines.iter().filter_map(|line| str::from_utf8(line).ok());
        lines.flat_map(move |line| {
            let mut words = line.split_ascii_whitespace().skip(1);
            words
                .next()
                .filter(|first| first.eq_ignore_ascii_case(name))
                .map(|_| words)
                .into_iter()
                .flatten()
        })
    }
}

impl Imap {
    /// Up to where a password may be sent.
    pub async fn greet(server: &Server, patience: Duration) -> Result<Self> {
        let mut imap = Self {
            connection: server.connect(patience).await?,
            capabilities: Vec::new(),
            tags: 0,
            is_broken: false,
        };
        let mut greeting = Vec::new();
        imap.connection.read_line(&mut greeting).await?;
        let greeting = String::from_utf8_lossy(&greeting);
        if !greeting.starts_with("* OK") {
            return Err(imap
                .connection
                .fault(format!("does not greet as IMAP does: {}", quoted(&greeting))));
        }
        if imap.connection.needs_tls {
            if !imap.try_run(Command::new("STARTTLS")).await?.is_ok {
                return Err(imap.connection.no_tls());
            }
            imap.connection = imap.connection.start_tls(&server.host).await?;
            imap.learn_capabilities("").await?;
        } else {
            imap.learn_capabilities(&greeting).await?;
        }
        Ok(imap)
    }

    pub async fn open(account: &Account) -> Result<Self> {
        let server = &Server::parse(
            account.settings.url.as_deref().ok_or("it only sends")?,
            Protocol::Imap,
        )?;
        let attempt = |secret: Secret| async move {
            let mut imap = Self::greet(server, account.patience).await?;
            let (mechanism, message) = sasl(account, &secret);
            let command = match account.has_login() || imap.can("AUTH=PLAIN") {
                true => Command::new(&format!("AUTHENTICATE {mechanism}")).then(message.as_bytes()),
                false => Command::new("LOGIN").text(account.user()).text(secret.reveal()),
            };
            let answer = imap.try_run(command).await?;
            let said = quoted(&answer.words.replace(&message, "").replace(secret.reveal(), ""));
            if answer.words.contains("[UNAVAILABLE]") {
                return Err(imap.connection.fault(format!("cannot sign anybody in now: {said}")));
            } else if !answer.is_ok {
                let why = format!("{} did not take the user or the password: {said}", server.host);
                return Err(AccountError::Rejected(why));
            }
            imap.learn_capabilities(&answer.words).await?;
            Ok(imap)
        };
        account.signed_in(attempt).await
    }

    /// Gives the connection its whole time anew.
    pub fn renew(&mut self) {
        self.connection.renew();
    }

    pub fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|it| it == capability)
    }

    pub async fn run(&mut self, command: Command) -> Result<Answer> {
        match self.try_run(command).await? {
            answer if answer.is_ok => Ok(answer),
            answer => Err(self.connection.fault(format!("refused: {}", quoted(&answer.words)))),
        }
    }

    /// A refusal is no error.
    pub async fn try_run(&mut self, Command(pieces): Command) -> Result<Answer> {
        if std::mem::replace(&mut self.is_broken, true) {
            return Err(self.connection.fault("did not finish an earlier answer"));
        }
        self.tags += 1;
        let (tag, mut pieces) = (format!("h{} ", self.tags), pieces.into_iter());
        self.connection
            .write(&[tag.as_bytes(), &pieces.next().unwrap_or_default(), b"\r\n"].concat())
            .await?;
        let (mut answer, mut room) = (Answer::default(), MAX_ANSWER);
        loop {
            let (line, depth) = self.read(&mut room).await?;
            if let Some(last) = line.strip_prefix(tag.as_bytes()) {
                answer.words = String::from_utf8_lossy(last).trim().to_owned();
                answer.is_ok =
                    answer.words.get(..2).is_some_and(|it| it.eq_ignore_ascii_case("OK"));
                self.is_broken = false;
                return Ok(answer);
            } else if line.starts_with(b"+") {
                // With no piece left, it is the reason for refusing a token, which takes an empty line.
                self.connection
                    .write(&[&pieces.next().unwrap_or_default()[..], b"\r\n"].concat())
                    .await?;
            } else if depth <= MAX_DEPTH {
                answer.lines.push(line);
            }
        }
    }

    /// It does not wait for the answer, which changes nothing.
    pub async fn close(mut self) {
        let _ = self.connection.write(b"h0 LOGOUT\r\n").await;
    }

    /// One response with its literals, and how deep its brackets go.
    async fn read(&mut self, room: &mut usize) -> Result<(Vec<u8>, usize)> {
        let (mut response, mut depth, mut deepest) = (Vec::new(), 0_usize, 0);
        loop {
            let start = response.len();
            self.connection.read_line(&mut response).await?;
            let (line, mut is_quoted, mut is_escaped) =
                (response[start..].trim_ascii_end(), false, false);
            for byte in line {
                match byte {
                    _ if is_escaped => is_escaped = false,
                    b'\\' => is_escaped = is_quoted,
                    b'"' => is_quoted = !is_quoted,
                    b'(' if !is_quoted => depth += 1,
                    b')' if !is_quoted => depth = depth.saturating_sub(1),
                    _ => {}
                }
                deepest = deepest.max(depth);
            }
            let digits =
                line.strip_suffix(b"}").and_then(|it| it.rsplit(|byte| *byte == b'{').next());
            let literal = digits.and_then(|it| str::from_utf8(it).ok()?.parse::<usize>().ok());
            let literal = literal.filter(|_| response.starts_with(b"*"));
            let size = (response.len() - start).saturating_add(literal.unwrap_or(0));
            let too_much =
                || self.connection.fault(format!("sent more than {} MiB", MAX_ANSWER >> 20));
            *room = room.checked_sub(size).ok_or_else(too_much)?;
            match literal {
                Some(count) => self.connection.read_bytes(&mut response, count as u64).await?,
                None => return Ok((response, deepest)),
            }
        }
    }

    /// Most servers name them in what they have just `said`, which saves a question.
    async fn learn_capabilities(&mut self, said: &str) -> Result<()> {
        let named = said.split_once("[CAPABILITY ").and_then(|(_, rest)| rest.split(']').next());
        self.capabilities = match named {
            Some(named) => named.split(' ').map(str::to_uppercase).collect(),
            None => self
                .run(Command::new("CAPABILITY"))
                .await?
                .listed("CAPABILITY")
                .map(str::to_uppercase)
                .collect(),
        };
        Ok(())
    }
}
