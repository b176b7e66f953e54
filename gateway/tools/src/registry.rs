//! Every built-in tool.

use hexis_contract::ToolInfo;
use hexis_local::web::{FetchArgs, SearchArgs};
use hexis_local::{EditArgs, GlobArgs, GrepArgs, LinesArgs, ReadArgs, WriteArgs};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_text::{self as text, spelling};
use serde_json::Value;

use crate::tool::{Group, Tool};
use crate::{
    GrantScope, Prepared, Setup, about, accounts, agents, browser, documents, execution, groups,
    making, memory, messages, nodes, patches, persona, planning, schema, skills, user, vault,
};

pub(crate) static REGISTRY: &[BuiltIn] = &[
    BuiltIn::of::<user::AskUser>(),
    BuiltIn::of::<user::QueueUserMessage>(),
    BuiltIn::of::<planning::ManageGoals>(),
    BuiltIn::of::<planning::ManageSchedule>(),
    BuiltIn::of::<nodes::NodeList>(),
    BuiltIn::of::<nodes::NodeInvoke>(),
    BuiltIn::of::<nodes::InspectJob>(),
    BuiltIn::of::<nodes::NodeMcp>(),
    BuiltIn::of::<nodes::NodeFiles>(),
    BuiltIn::of::<nodes::NodeCopy>(),
    BuiltIn::of::<nodes::ScreenInput>(),
    BuiltIn::of::<nodes::Clipboard>(),
    BuiltIn::of::<nodes::Speak>(),
    BuiltIn::of::<nodes::SpeakToFile>(),
    BuiltIn::of::<nodes::Transcribe>(),
    BuiltIn::of::<nodes::AnalyzeLocalAudio>(),
    BuiltIn::of::<memory::Remember>(),
    BuiltIn::of::<memory::Recall>(),
    BuiltIn::of::<memory::Sense>(),
    BuiltIn::of::<memory::CorrectMemory>(),
    BuiltIn::of::<memory::ForgetMemory>(),
    BuiltIn::of::<memory::SearchConversations>(),
    BuiltIn::of::<persona::ShowSelf>(),
    BuiltIn::of::<persona::ProposeSelfChange>(),
    BuiltIn::of::<persona::ReviewReplacement>(),
    BuiltIn::of::<persona::MoodCheck>(),
    BuiltIn::of::<persona::MoodSet>(),
    BuiltIn::of::<documents::SearchDocuments<false>>(),
    BuiltIn::of::<documents::SearchDocuments<true>>(),
    BuiltIn::of::<documents::OpenDocument>(),
    BuiltIn::of::<documents::OpenChunk>(),
    BuiltIn::of::<documents::LoadDocuments>(),
    BuiltIn::of::<documents::LoadChunks>(),
    BuiltIn::of::<documents::ListDesk>(),
    BuiltIn::of::<documents::OpenDeskItem>(),
    BuiltIn::of::<documents::PinDeskItem<true>>(),
    BuiltIn::of::<documents::PinDeskItem<false>>(),
    BuiltIn::of::<documents::ClearDesk>(),
    BuiltIn::of::<documents::IngestFile<0>>(),
    BuiltIn::of::<documents::IngestFile<1>>(),
    BuiltIn::of::<documents::IngestFile<2>>(),
    BuiltIn::of::<documents::UrlIngest>(),
    BuiltIn::of::<documents::GitIngest>(),
    BuiltIn::of::<documents::WebSummarize>(),
    BuiltIn::of::<ReadArgs>(),
    BuiltIn::of::<WriteArgs>(),
    BuiltIn::of::<EditArgs>(),
    BuiltIn::of::<LinesArgs>(),
    BuiltIn::of::<GlobArgs>(),
    BuiltIn::of::<GrepArgs>(),
    BuiltIn::of::<execution::Shell>(),
    BuiltIn::of::<execution::SafeShell>(),
    BuiltIn::of::<execution::RunScript>(),
    BuiltIn::of::<execution::RunCode>(),
    BuiltIn::of::<FetchArgs>(),
    BuiltIn::of::<SearchArgs>(),
    BuiltIn::of::<browser::Browse>(),
    BuiltIn::of::<messages::SendMessage<messages::Telegram>>(),
    BuiltIn::of::<messages::SendMessage<messages::Discord>>(),
    BuiltIn::of::<messages::SendMessage<messages::Slack>>(),
    BuiltIn::of::<messages::SendMessage<messages::Signal>>(),
    BuiltIn::of::<accounts::ListMail>(),
    BuiltIn::of::<accounts::SearchMail>(),
    BuiltIn::of::<accounts::ReadMail>(),
    BuiltIn::of::<accounts::SaveAttachment>(),
    BuiltIn::of::<accounts::IngestMail>(),
    BuiltIn::of::<accounts::LabelMail>(),
    BuiltIn::of::<accounts::DeleteMail>(),
    BuiltIn::of::<accounts::SendMail>(),
    BuiltIn::of::<accounts::ReplyToMail>(),
    BuiltIn::of::<accounts::ListEvents>(),
    BuiltIn::of::<accounts::CreateEvent>(),
    BuiltIn::of::<accounts::UpdateEvent>(),
    BuiltIn::of::<accounts::DeleteEvent>(),
    BuiltIn::of::<accounts::PrepareMeeting>(),
    BuiltIn::of::<accounts::GetContact>(),
    BuiltIn::of::<accounts::SearchContacts>(),
    BuiltIn::of::<accounts::CreateContact>(),
    BuiltIn::of::<accounts::UpdateContact>(),
    BuiltIn::of::<accounts::MergeContacts>(),
    BuiltIn::of::<accounts::ContactsFromMail>(),
    BuiltIn::of::<accounts::ContactsFromCalendar>(),
    BuiltIn::of::<planning::ManageBacklog>(),
    BuiltIn::of::<accounts::ListTodoistTasks>(),
    BuiltIn::of::<accounts::CreateTodoistTask>(),
    BuiltIn::of::<accounts::CompleteTodoistTask>(),
    BuiltIn::of::<accounts::ListAsanaProjects>(),
    BuiltIn::of::<accounts::CreateAsanaTask>(),
    BuiltIn::of::<vault::ListCredentials>(),
    BuiltIn::of::<vault::ReadCredential>(),
    BuiltIn::of::<vault::WriteCredential>(),
    BuiltIn::of::<vault::DeleteCredential>(),
    BuiltIn::of::<vault::FetchWithCredential>(),
    BuiltIn::of::<agents::Delegate>(),
    BuiltIn::of::<agents::ListConversations>(),
    BuiltIn::of::<agents::ReadConversation>(),
    BuiltIn::of::<agents::WriteToConversation>(),
    BuiltIn::of::<agents::ListPersonas>(),
    BuiltIn::of::<agents::RunCouncil>(),
    BuiltIn::of::<agents::ListDeliberations>(),
    BuiltIn::of::<agents::InspectDeliberation>(),
    BuiltIn::of::<agents::AskClaude>(),
    BuiltIn::of::<making::GenerateImage>(),
    BuiltIn::of::<making::GenerateVideo>(),
    BuiltIn::of::<making::SearchImages>(),
    BuiltIn::of::<making::CreateDocx>(),
    BuiltIn::of::<making::ShowFile>(),
    BuiltIn::of::<patches::ReadExtension>(),
    BuiltIn::of::<patches::ProposePatch>(),
    BuiltIn::of::<about::CheckForUpdates>(),
    BuiltIn::of::<about::ReadManual>(),
    BuiltIn::of::<about::SystemInfo>(),
    BuiltIn::of::<skills::UseSkill>(),
    BuiltIn::of::<skills::UnpackSkill>(),
    BuiltIn::of::<groups::OpenTools>(),
];

/// What the Python Hexis calls some of them.
pub(crate) const OTHER_NAMES: [(&str, &str); 11] = [
    ("sessions_list", "list_conversations"),
    ("sessions_history", "read_conversation"),
    ("sessions_send", "write_to_conversation"),
    ("self_patch_code", "propose_patch"),
    ("execute_code", "code_execution"),
    ("gmail_send", "email_send"),
    ("email_send_sendgrid", "email_send"),
    ("gmail_reply", "email_reply"),
    ("gmail_label", "email_label"),
    ("gmail_spam_triage", "email_label"),
    ("gmail_delete", "email_delete"),
];

type Parser = fn(&Value) -> Result<Box<dyn Prepared>, String>;

/// What a [`Tool`] declares.
pub struct BuiltIn {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    pub(crate) group: &'static Group,
    pub(crate) cost: u32,
    pub(crate) contexts: &'static [Context],
    pub(crate) needs_approval: bool,
    pub(crate) open_to_guests: bool,
    pub(crate) grant: GrantScope,
    pub(crate) read_only: bool,
    pub(crate) result: Marks,
    pub(crate) frees_links: bool,
    pub(crate) schema: fn() -> Value,
    pub(crate) obstacle: fn(&Setup) -> Option<String>,
    pub(crate) parse: Parser,
}

/// The one name under which a tool is recorded, granted and set up.
pub fn own_name(name: &str) -> &str {
    OTHER_NAMES.iter().find(|(other, _)| *other == name).map_or(name, |(_, own)| own)
}

pub(crate) fn built_in(name: &str) -> Result<&'static BuiltIn, String> {
    REGISTRY.iter().find(|tool| tool.name == own_name(name)).ok_or_else(|| {
        let hint = spelling::hint(name, REGISTRY.iter().map(|tool| tool.name));
        format!(
            "there is no tool {}.{hint} For all of them, run: hexis tools list",
            text::quote(name)
        )
    })
}

/// Whether a name in the settings is that of an MCP server's tool or a plugin's.
pub fn is_foreign(key: &str) -> bool {
    key.starts_with("mcp_") || key.starts_with(ToolInfo::PLUGIN)
}

impl BuiltIn {
    const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            description: T::DESCRIPTION,
            group: T::GROUP,
            cost: T::COST,
            contexts: T::CONTEXTS,
            needs_approval: T::NEEDS_APPROVAL,
            open_to_guests: T::OPEN_TO_GUESTS,
            grant: T::GRANT,
            read_only: T::READ_ONLY,
            result: T::RESULT,
            frees_links: T::FREES_LINKS,
            schema: schema::of::<T>,
            obstacle: T::obstacle,
            parse: |arguments| Ok(Box::new(schema::parse::<T>(arguments)?)),
        }
    }
}
