//! `system_info`. It names no host, account or address.

use std::{fs, thread};

use hexis_policy::flow::Marks;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::Workspaces;
use crate::tool::{Group, Tool};
use crate::{Output, ToolContext, ToolError};

const GIB: f64 = (1 << 30) as f64;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SystemInfo {}

impl Tool for SystemInfo {
    type Needs = Workspaces;

    const NAME: &str = "system_info";
    const DESCRIPTION: &str = "The gateway's version, system, load, memory and free disk. For the user's machines, use node_list.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::NONE;

    async fn run(
        self,
        workspaces: Workspaces,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let system = rustix::system::uname();
        let [kernel, release, processor] =
            [system.sysname(), system.release(), system.machine()].map(|it| it.to_string_lossy());
        let mut lines = vec![
            format!("Hexis {}", env!("CARGO_PKG_VERSION")),
            format!("System: {kernel} {release} on {processor}"),
            format!("Cores: {}", thread::available_parallelism()?),
        ];
        lines.extend(of_linux().into_iter().flatten());
        let disk = rustix::fs::statvfs(workspaces.open(&context.setup)?.root())
            .map_err(std::io::Error::from)?;
        let [free, all] =
            [disk.f_bavail, disk.f_blocks].map(|blocks| blocks as f64 * disk.f_frsize as f64 / GIB);
        lines.push(format!("The workspace's disk: {free:.1} GiB free of {all:.1}"));
        lines.push(format!("The shell's backend: {}", context.setup.shell.in_use()));
        Ok(lines.join("\n").into())
    }
}

fn of_linux() -> Option<[String; 3]> {
    let number = |file: &str, label: &str| -> Option<f64> {
        fs::read_to_string(file).ok()?.split_once(label)?.1.split_whitespace().next()?.parse().ok()
    };
    let memory = |label| Some(number("/proc/meminfo", label)? * 1024.0 / GIB);
    Some([
        format!("Load in the last minute: {:.2}", number("/proc/loadavg", "")?),
        format!("Up for: {:.1} hours", number("/proc/uptime", "")? / 3600.0),
        format!(
            "Memory: {:.1} GiB available of {:.1}",
            memory("MemAvailable:")?,
            memory("MemTotal:")?
        ),
    ])
}
