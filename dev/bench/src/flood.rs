//! A file of random bytes, which a command prints.

use std::io::Read;
use std::process::{Command, Stdio};

use hexis_testkit::world::Node;

pub struct Flood {
    bytes: Vec<u8>,
    /// The line that prints it. The node has it as the alias `flood`.
    pub cat: String,
}

impl Flood {
    pub fn on(node: &Node, mib: usize) -> Self {
        node.shell(&format!("head -c {mib}M /dev/urandom > flood && sync"));
        let cat = format!("cat {}", node.path("flood").display());
        node.ok(&format!("node allow --replace flood -- {cat}"));
        Self { bytes: std::fs::read(node.path("flood")).unwrap(), cat }
    }

    /// Compares every byte of the command's output.
    pub fn expect(&self, mut command: Command) {
        let mut rest = &self.bytes[..];
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, mut piece) = (child.stdout.take().unwrap(), vec![0; 1 << 16]);
        while let count @ 1.. = output.read(&mut piece).unwrap() {
            rest = rest.strip_prefix(&piece[..count]).expect("the output is whole");
        }
        assert!(child.wait().unwrap().success() && rest.is_empty());
    }
}
