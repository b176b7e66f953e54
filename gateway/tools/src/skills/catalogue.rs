//! The skills that the model can load.

use hexis_contract::Skill;
use hexis_protocol::ServerName;
use hexis_skills::SkillError;
use hexis_text as text;

use crate::Setup;

impl Setup<'_> {
    /// The installed ones, and `mcp-SERVER` for each server that none of them binds.
    pub fn skills(&self) -> Vec<Skill> {
        let mut skills: Vec<_> = self.shelf.list().into_iter().flatten().collect();
        for (name, server) in self.servers {
            if !is_bound(name, &skills) {
                let about = server.description.as_ref().map(|about| format!(": {about}"));
                skills.push(Skill {
                    name: format!("mcp-{name}"),
                    description: format!(
                        "The tools of the MCP server {name}{}",
                        about.unwrap_or_default()
                    ),
                    mcp_servers: vec![name.to_string()],
                    ..Skill::default()
                });
            }
        }
        skills
    }

    /// The skill that stands for an MCP server goes only with that server.
    pub fn uninstall_skill(&self, name: &str) -> Result<(), SkillError> {
        match self.skill(name) {
            Ok(Skill { folder: None, mcp_servers, name, .. }) => {
                Err(SkillError::Server { name, server: mcp_servers.concat() })
            }
            _ => self.shelf.uninstall(name),
        }
    }

    pub fn skill(&self, name: &str) -> Result<Skill, SkillError> {
        let found = self.skills().into_iter().find(|skill| skill.name == name);
        found.ok_or_else(|| SkillError::Unknown(text::quote(name)))
    }
}

/// Whether an installed skill binds the server.
pub fn is_bound(server: &ServerName, skills: &[Skill]) -> bool {
    let installed = skills.iter().filter(|skill| skill.folder.is_some());
    installed.flat_map(|skill| &skill.mcp_servers).any(|bound| bound == server.as_str())
}
