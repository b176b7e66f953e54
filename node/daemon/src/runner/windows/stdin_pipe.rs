//! Writes a job's stdin to its program, which sees an end only if the caller meant one.
//!
//! A pipe ends when its last writer does, and a killed daemon may lose this handle before it loses
//! the job object. So the program itself holds the writing end too, until the input is whole.

use std::convert::Infallible;
use std::io;
use std::os::windows::io::AsHandle;

use hexis_system::job::{JobObject, Lent};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;

use crate::runner::stdin::Stdin;

pub struct StdinPipe(Option<(ChildStdin, Lent)>);

impl StdinPipe {
    pub fn new(pipe: ChildStdin, tree: &JobObject) -> io::Result<Self> {
        let lent = tree.lend(pipe.as_handle())?;
        Ok(Self(Some((pipe, lent))))
    }

    pub async fn relay(&mut self, stdin: &Stdin) -> Infallible {
        if let Some((pipe, _)) = &mut self.0 {
            while let Some(piece) = stdin.next().await {
                if pipe.write_all(&piece).await.and(pipe.flush().await).is_err() {
                    stdin.close();
                    break;
                }
            }
        }
        self.0.take().into_iter().for_each(|(_, lent)| lent.take_back());
        std::future::pending().await
    }
}
