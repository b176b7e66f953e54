//! Handing a mail to the user's server, in steps, so that the caller knows where a doubt begins.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_protocol::Secret;

use super::compose::{Draft, sender};
use super::connection::{Connection, Protocol, Server, sasl};
use crate::error::quoted;
use crate::{Account, AccountError, Result};

/// The machine's own name is none of the recipients' business.
const HELLO: &str = "EHLO [127.0.0.1]";
const MAX_REPLY: usize = 64 << 10;

pub struct Submission {
    connection: Connection,
    /// The answer to the greeting, in upper case.
    extensions: String,
}

struct Reply {
    code: u16,
    words: String,
}

impl Submission {
    /// Up to where a password may be sent.
    pub(super) async fn greet(server: &Server, patience: Duration) -> Result<Self> {
        let mut smtp =
            Self { connection: server.connect(patience).await?, extensions: String::new() };
        let greeting = smtp.read().await?;
        smtp.expect(greeting, "does not greet as SMTP does")?;
        smtp.hello().await?;
        if smtp.connection.needs_tls {
            if smtp.say("STARTTLS").await?.code != 220 {
                return Err(smtp.connection.no_tls());
            }
            smtp.connection = smtp.connection.start_tls(&server.host).await?;
            smtp.hello().await?;
        }
        Ok(smtp)
    }

    pub async fn open(account: &Account) -> Result<Self> {
        let server = account.settings.smtp.as_deref().ok_or("it has no server to send through")?;
        let server = &Server::parse(server, Protocol::Smtp)?;
        let attempt = |secret: Secret| async move {
            let mut smtp = Self::greet(server, account.patience).await?;
            let offered = smtp.extension("AUTH").map(str::to_owned);
            let (mechanism, messages) = match (offered, sasl(account, &secret)) {
                // A relay on this machine often takes mail from anybody here.
                (None, _) => return Ok(smtp),
                (Some(offered), ("PLAIN", _)) if !offered.split(' ').any(|it| it == "PLAIN") => (
                    "LOGIN",
                    [account.user(), secret.reveal()].map(|it| BASE64_STANDARD.encode(it)),
                ),
                // The empty line answers the reason for refusing a token.
                (_, (mechanism, message)) => (mechanism, [message, String::new()]),
            };
            let mut reply = smtp.say(&format!("AUTH {mechanism}")).await?;
            for message in &messages {
                if reply.code == 334 {
                    reply = smtp.say(message).await?;
                }
            }
            let said = messages.iter().fold(reply.words, |said, it| said.replace(it, ""));
            let said = quoted(&said.replace(secret.reveal(), ""));
            match reply.code {
                235 => Ok(smtp),
                400..500 => {
                    Err(smtp.connection.fault(format!("cannot sign anybody in now: {said}")))
                }
                _ => Err(AccountError::Rejected(format!(
                    "{} did not take the user or the password: {said}",
                    server.host
                ))),
            }
        };
        account.signed_in(attempt).await
    }

    /// All but the end of the mail, so nothing is sent yet. It fails if any one recipient is refused.
    pub async fn prepare(&mut self, account: &Account, draft: &Draft, mail: &[u8]) -> Result<()> {
        let most = self.extension("SIZE").and_then(|it| it.trim().parse::<usize>().ok());
        if let Some(most) = most.filter(|most| (1..mail.len()).contains(most)) {
            return Err(self
                .connection
                .fault(format!("takes at most {most} bytes, and the mail has {}", mail.len())));
        }
        let reply = self.say(&format!("MAIL FROM:<{}>", sender(account)?)).await?;
        self.expect(reply, "refused the sender")?;
        for recipient in draft.recipients() {
            let reply = self.say(&format!("RCPT TO:<{recipient}>")).await?;
            self.expect(reply, &format!("refused {recipient}"))?;
        }
        let reply = self.say("DATA").await?;
        self.expect(reply, "refused the mail")?;
        // A slow line takes long for a large mail, so each piece has the whole time.
        for piece in stuffed(mail).chunks(256 << 10) {
            self.connection.renew();
            self.connection.write(piece).await?;
        }
        Ok(())
    }

    /// Ends the mail, which sends it. Unless the server says whether it took it, that is in doubt.
    pub async fn send(mut self) -> Result<()> {
        self.connection.renew();
        let reply = self.say(".").await.map_err(|why| AccountError::InDoubt(why.to_string()))?;
        // A relay says 421 when it has lost the next server, which may have had the whole mail.
        let is_lost = reply.code == 421;
        let taken = self.expect(reply, "refused the mail");
        self.close().await;
        taken.map_err(|why| if is_lost { AccountError::InDoubt(why.to_string()) } else { why })
    }

    pub async fn close(mut self) {
        let _ = self.connection.write(b"QUIT\r\n").await;
    }

    async fn hello(&mut self) -> Result<()> {
        let reply = self.say(HELLO).await?;
        self.extensions = reply.words.to_uppercase();
        self.expect(reply, "refused the greeting")
    }

    /// What follows its name.
    fn extension(&self, name: &str) -> Option<&str> {
        self.extensions
            .lines()
            .skip(1)
            .find_map(|line| line.strip_prefix(name)?.strip_prefix([' ', '=']))
    }

    fn expect(&self, Reply { code, words }: Reply, otherwise: &str) -> Result<()> {
        match code {
            200..400 => Ok(()),
            _ => Err(self.connection.fault(format!("{otherwise}: {code} {}", quoted(&words)))),
        }
    }

    async fn say(&mut self, line: &str) -> Result<Reply> {
        self.connection.write(format!("{line}\r\n").as_bytes()).await?;
        self.read().await
    }

    async fn read(&mut self) -> Result<Reply> {
        let mut words = String::new();
        while words.len() < MAX_REPLY {
            let mut line = Vec::new();
            self.connection.read_line(&mut line).await?;
            let line = String::from_utf8_lossy(&line);
            let Some(code) = line.get(..3).and_then(|it| it.parse().ok()) else { break };
            words.extend([line.get(4..).unwrap_or_default().trim_end(), "\n"]);
            if line.get(3..4) != Some("-") {
                return Ok(Reply { code, words });
            }
        }
        Err(self.connection.fault("does not answer as SMTP does"))
    }
}

/// Every line ends with CRLF and none is a single dot, so no server can take the mail for two.
fn stuffed(mail: &[u8]) -> Vec<u8> {
    let mut all = Vec::with_capacity(mail.len() + 64);
    let lines = mail.strip_suffix(b"\n").unwrap_or(mail).split(|byte| *byte == b'\n');
    for line in
        lines.flat_map(|it| it.strip_suffix(b"\r").unwrap_or(it).split(|byte| *byte == b'\r'))
    {
        all.extend(line.first().filter(|first| **first == b'.'));
        all.extend(line);
        all.extend(b"\r\n");
    }
    all
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_kind_of_line_end_lets_a_text_end_the_mail() {
        assert_eq!(super::stuffed(b"a\n.\nb\r.\rc\r\n.\r\n"), b"a\r\n..\r\nb\r\n..\r\nc\r\n..\r\n");
    }
}
