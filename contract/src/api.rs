//! Every endpoint under `/api`, with the scope that it needs. The client's requests, the gateway's
//! router and the OpenAPI document are all made from this list.

use hexis_protocol::{JobId, ServerName, TokenName};
use serde_json::Value;
use uuid::Uuid;

use crate::endpoint::*;
use crate::*;

endpoints! {
    /// This document
    Read GET "/openapi.json" ShowOpenApi => Json<Value>;
    /// The gateway's state
    Read GET "/status" ShowStatus => Json<Status>;
    /// The state, some jobs and some turns, as they change. Each line is an Update
    Read POST "/watch" Watch body(Watched) => Stream<JsonLines>;
    /// The gateway's log
    Admin GET "/log" ReadLog query(LogQuery) => Json<LogLines>;

    /// The nodes, by name
    Read GET "/nodes" ListNodes query(NodeQuery) => Json<Page<Node>>;
    /// A node, by its name or at least 8 characters of its id
    Read GET "/nodes/{node}" ShowNode path(String) => Json<Node>;
    /// What nodes can be asked to do
    Read GET "/capabilities" ListCapabilities query(Paging<u32>) => Json<Page<CapabilityInfo>>;
    /// The pairing requests that wait
    Read GET "/pairings" ListPairings query(Paging<u32>) => Json<Page<Pairing>>;
    /// Set a node's name and tags together
    Admin POST "/nodes/{node}" EditNode path(String) body(NodeEdit) => Json<Node>;
    /// Rename a node
    Admin POST "/nodes/{node}/rename" RenameNode path(String) body(Rename) => Json<Node>;
    /// Add and remove tags
    Admin POST "/nodes/{node}/tags" TagNode path(String) body(Retag) => Json<Node>;
    /// Cut a node's key off for good
    Admin POST "/nodes/{node}/revoke" RevokeNode path(String) body(Revoke) => Json<Node>;
    /// Approve a request, by its code or id
    Admin POST "/pairings/{request}/approve" ApprovePairing path(String) body(Approval) => Json<Pairing>;
    /// Deny a request
    Admin POST "/pairings/{request}/deny" DenyPairing path(String) body(Denial) => Json<Pairing>;
    /// Make a single-use join URL for a node
    Admin POST "/invites" InviteNode body(NewInvite) => Json<Invite>;
    /// Whether an invite has been used
    Admin GET "/invites/{id}" ShowInvite path(String) => Json<InviteUse>;

    /// Jobs, newest first
    Read GET "/jobs" ListJobs query(JobQuery) => Json<Page<Job>>;
    /// Jobs and failures over time
    Read GET "/jobs/counts" CountJobs query(CountQuery) => Json<Vec<JobCount>>;
    /// A job, with its recorded output
    Read GET "/jobs/{job}" ShowJob path(String) => Json<JobDetail>;
    /// Follow a job's output
    Read GET "/jobs/{job}/stream" FollowJob path(String) query(Position) => Stream<JobFrames>;
    /// The file that a job made. Its media type is the job's `returns`
    Read GET "/jobs/{job}/artifact" FetchArtifact path(String) => Stream<Bytes>;
    /// The image that a job took
    Read GET "/jobs/{job}/capture" FetchCapture path(String) => Stream<Png>;
    /// Start a job
    Run POST "/jobs" StartJob body(NewJob) => Json<Job>;
    /// Start a job for /watch. If its rule needs a caller, it runs for as long as it is watched
    Run POST "/jobs/watched" StartWatchedJob body(NewJob) => Json<Job>;
    /// What a job would run. It runs nothing
    Run POST "/jobs/preview" PreviewJob body(NewJob) => Json<Preview>;
    /// Start a job, and follow its output
    Run POST "/jobs/stream" RunJob body(NewJob) => Stream<JobFrames>;
    /// The input for a job that is about to be started
    Run PUT "/jobs/{job}/input" StageInput path(JobId) upload(Bytes) => Done;
    /// More of the stdin of a job whose rule takes it. It answers once the node has it all
    Run PUT "/jobs/{job}/stdin" SendStdin path(JobId) query(StdinPart) upload(Bytes) => Json<StdinTaken>;
    /// Cancel a job
    Run POST "/jobs/{job}/cancel" CancelJob path(String) => Json<Job>;

    /// What a folder in a node's share holds, by name
    Run GET "/nodes/{node}/files" ListFiles path(String) query(FileQuery) => Json<Vec<FileItem>>;
    /// A file in a node's share
    Run GET "/nodes/{node}/file" FetchFile path(String) query(FileQuery) => Stream<Bytes>;
    /// Store a file in a node's share
    Run PUT "/nodes/{node}/file" StoreFile path(String) query(FileUpload) upload(Bytes) => Json<CopyReport>;
    /// Copy from one node's share to another's, until the caller hangs up. Each line is a Report
    Run POST "/copies" CopyFiles body(NewCopy) => Stream<JsonLines>;
    /// Start such a copy, which goes on with no watcher. /watch tells of it
    Run POST "/copies/start" StartCopy body(NewCopy) => Json<TrackedCopy>;
    /// End a copy that was started so, or forget one that has ended
    Run DELETE "/copies/{id}" EndCopy path(Uuid) => Done;

    /// Entries of the audit chain, newest first
    Read GET "/audit" ListAudit query(AuditQuery) => Json<Page<Value>>;
    /// The whole audit chain
    Read GET "/audit/export" ExportAudit query(AuditExport) => Stream<JsonLines>;
    /// Take the chain's entries up to one out of the database
    Admin POST "/audit/archive" ArchiveAudit body(AuditArchival) => Done;

    /// Memories, newest first
    Read GET "/memories" ListMemories query(MemoryQuery) => Json<Page<Memory>>;
    /// Search the memories
    Read POST "/memories/recall" Recall body(RecallQuery) => Json<Recalled>;
    /// Remember something
    Admin POST "/memories" Remember body(NewMemory) => Json<Memory>;
    /// Download the embedding model
    Admin POST "/memories/model" PullModel => Done;
    /// A memory, with its earlier versions
    Read GET "/memories/{id}" ShowMemory path(String) => Json<MemoryDetail>;
    /// Put other words in a memory's place. The old ones are kept, and no longer recalled
    Admin POST "/memories/{id}/correct" CorrectMemory path(String) body(Correction) => Json<Memory>;
    /// Delete a memory, with its earlier versions
    Admin POST "/memories/{id}/forget" Forget path(String) => Json<Memory>;

    /// Who the agent is: its protected sections and its mood
    Read GET "/self" ShowPersona => Json<Persona>;
    /// Stop taking imported sections for a stranger's text
    Admin POST "/self/vouch" VouchForPersona body(Vouching) => Json<Persona>;
    /// The changes to its self that the agent has asked for, newest first
    Read GET "/self/proposals" ListProposals query(ProposalQuery) => Json<Page<Proposal>>;
    /// Decide on one
    Admin POST "/self/proposals/{id}" ReviewProposal path(String) body(ProposalReview) => Json<Proposal>;
    /// The requests to replace a protected section, newest first
    Read GET "/self/replacements" ListReplacements query(Paging<u32>) => Json<Page<Replacement>>;
    /// Withdraw one that waits for the agent
    Admin POST "/self/replacements/{id}/cancel" CancelReplacement path(String) body(Rationale) => Json<Replacement>;
    /// Bring back what one has replaced, within its window
    Admin POST "/self/replacements/{id}/revert" RevertReplacement path(String) body(Rationale) => Json<Replacement>;

    /// An HMX file
    Admin POST "/export" ExportMind body(ExportRequest) => Stream<Bytes>;
    /// Import an HMX file, in one transaction
    Admin PUT "/import" ImportMind query(ImportRequest) upload(Bytes) => Json<ImportReport>;
    /// Imported records that are kept away from the agent, oldest first
    Read GET "/import/records" ListStaged query(StagedQuery) => Json<Page<StagedRecord>>;
    /// Decide on one
    Admin POST "/import/records/{id}" ReviewStaged path(String) body(Review) => Json<StagedRecord>;

    /// How much has faded, what is archived, and what waits for the user
    Read GET "/retention" ShowRetention query(RetentionQuery) => Json<RetentionStatus>;
    /// Run a rest cycle. It asks the model for each summary
    Admin POST "/retention/rest" RestNow body(NewRest) => Json<RestReport>;
    /// Decide on a group that waits
    Admin POST "/retention/reviews/{id}" DecideRetention path(String) body(RetentionDecision) => Json<RestReport>;
    /// Bring archived memories back
    Admin POST "/retention/restore" RestoreMemories body(Restoring) => Json<Restored>;

    /// The weekly pass, and what its digests still ask about
    Read GET "/learning" ShowLearning => Json<LearningStatus>;
    /// Run the pass now. It asks the model once
    Admin POST "/learning/run" LearnNow => Json<Learned>;
    /// Answer for one memory of a digest
    Admin POST "/learning/digest/{id}" AnswerDigest path(String) body(DigestAnswer) => Json<Memory>;
    /// The skills that were proposed, newest first
    Read GET "/learning/proposals" ListSkillProposals query(ProposalQuery) => Json<Page<SkillProposal>>;
    /// Decide on one. Applying it installs the skill
    Admin POST "/learning/proposals/{id}" ReviewSkillProposal path(String) body(ProposalReview) => Json<SkillProposal>;

    /// Each model's answers, newest first
    Read GET "/consents" ListConsents query(Paging<u32>) => Json<Page<Consent>>;
    /// Ask a model, and record its answer
    Admin POST "/consents" RequestConsent body(ConsentRequest) => Json<Consent>;
    /// Keep beats from using a model until it consents again
    Admin POST "/consents/revoke" RevokeConsent body(ConsentRevocation) => Json<Consent>;
    /// What is installed, set up and seen to work
    Read GET "/maturity" ShowMaturity => Json<Maturity>;

    /// Documents, newest first
    Read GET "/documents" ListDocuments query(DocumentQuery) => Json<Page<Document>>;
    /// How much the cabinet holds
    Read GET "/cabinet" ShowCabinet => Json<CabinetStatus>;
    /// Search the documents
    Read POST "/documents/search" SearchDocuments body(DocumentSearch) => Json<FoundPassages>;
    /// A document, by its id, its hash, its path or a citation
    Read GET "/documents/{id}" ShowDocument path(String) => Json<DocumentDetail>;
    /// A part of a document's text
    Read GET "/documents/{id}/text" OpenDocument path(String) query(TextQuery) => Json<DocumentText>;
    /// A document's original bytes
    Read GET "/documents/{id}/original" FetchOriginal path(String) => Stream<Bytes>;
    /// Store a file, and read its text. It asks no model
    Admin PUT "/documents" UploadDocument query(DocumentUpload) upload(Bytes) => Json<Ingested>;
    /// The same for a URL, or a file in a node's share
    Admin POST "/documents/fetch" FetchDocument body(DocumentFetch) => Json<Ingested>;
    /// What it would take to draw facts from some documents
    Read POST "/documents/cost" EstimateStudy body(StudyPlan) => Json<StudyCost>;
    /// Have the model draw facts from a document's next few passages
    Admin POST "/documents/{id}/study" StudyDocument path(String) body(Study) => Json<Studied>;
    /// Delete a document for good, with its earlier versions, its passages and its facts
    Admin DELETE "/documents/{id}" DeleteDocument path(String) => Done;

    /// What is on the desk, the latest used first
    Read GET "/desk" ListDesk query(Paging<u32>) => Json<Page<DeskItem>>;
    /// A part of an item's text
    Read GET "/desk/{id}/text" OpenDeskItem path(String) query(ItemQuery) => Json<DocumentText>;
    /// Put a document, or some pages of one, on the desk
    Run POST "/desk" LoadDocument body(NewDeskItem) => Json<DeskItem>;
    /// Pin an item, or release it
    Run POST "/desk/{id}/pin" PinDeskItem path(String) body(Pin) => Json<DeskItem>;
    /// Take items off the desk. Their documents stay
    Run POST "/desk/clear" ClearDesk body(DeskClearing) => Json<DeskCleared>;

    /// Conversations, latest first
    Read GET "/conversations" ListConversations query(Paging<u32>) => Json<Page<Conversation>>;
    /// A conversation, with its messages
    Read GET "/conversations/{id}" ShowConversation path(String) => Json<Transcript>;
    /// Search what was said in conversations
    Read POST "/conversations/search" SearchConversations body(MessageSearch) => Json<FoundMessages>;
    /// The last things that users said, oldest first
    Read GET "/chat/history" ChatHistory => Json<Vec<Message>>;
    /// The questions that turns wait on
    Read GET "/questions" ListQuestions query(Paging<u32>) => Json<Page<Question>>;
    /// Run a turn, which ends if the caller hangs up. Each line is an Event
    Run POST "/chat" Chat body(NewTurn) => Stream<EventLines>;
    /// End the turn that is under way, and those that wait
    Run POST "/conversations/{id}/cancel" CancelConversation path(String) => Json<Conversation>;
    /// Take the results of a conversation's background jobs, to show them to the user
    Run POST "/conversations/{id}/results" ClaimResults path(String) => Json<ClaimedResults>;
    /// Answer a turn's question
    Run POST "/questions/{id}/answer" AnswerQuestion path(Uuid) body(QuestionAnswer) => Done;
    /// Delete a conversation
    Admin DELETE "/conversations/{id}" DeleteConversation path(String) => Done;
    /// An image that came with a message, or a file that a tool showed
    Read GET "/attachments/{id}" FetchAttachment path(Uuid) => Stream<Bytes>;
    /// Start a turn, which goes on with no watcher. It waits for one that is under way in its conversation
    Run POST "/turns" StartTurn body(NewTurn) => Json<Turn>;
    /// The turns that wait, are under way, or ended a short while ago
    Read GET "/turns" ListTurns query(Paging<u32>) => Json<Page<Turn>>;
    /// Watch a turn. Each line is an Event
    Read GET "/turns/{id}/events" WatchTurn path(Uuid) query(Offset) => Stream<EventLines>;
    /// End a turn, or withdraw one that waits
    Run POST "/turns/{id}/cancel" CancelTurn path(Uuid) => Done;

    /// The calls that wait for a decision
    Read GET "/approvals" ListApprovals query(Paging<u32>) => Json<Page<ToolCall>>;
    /// The standing grants
    Read GET "/grants" ListGrants query(Paging<u32>) => Json<Page<Grant>>;
    /// Approve a call
    Admin POST "/approvals/{id}/approve" ApproveCall path(String) body(CallApproval) => Json<ToolCall>;
    /// Deny a call
    Admin POST "/approvals/{id}/deny" DenyCall path(String) body(CallDenial) => Json<ToolCall>;
    /// Make a standing grant
    Admin POST "/grants" CreateGrant body(NewGrant) => Json<Grant>;
    /// End a grant
    Admin DELETE "/grants/{id}" RevokeGrant path(String) => Done;

    /// Tool calls, newest first
    Read GET "/calls" ListCalls query(Paging<Uuid>) => Json<Page<ToolCall>>;
    /// The tools
    Read GET "/tools" ListTools query(Paging<u32>) => Json<Page<ToolInfo>>;
    /// A tool. Its server is connected for this
    Run GET "/tools/{name}" ShowTool path(String) => Json<ToolInfo>;
    /// Call a tool through the gate. Each line is an Event
    Run POST "/tools/{name}/call" CallTool path(String) body(NewCall) => Stream<EventLines>;

    /// The heartbeat and the energy
    Read GET "/heartbeat" ShowHeartbeat => Json<HeartbeatStatus>;
    /// Beats, newest first
    Read GET "/beats" ListBeats query(BeatQuery) => Json<Page<Beat>>;
    /// Beat now. Each line is an Event
    Run POST "/beats" BeatNow body(NewBeat) => StreamOrDone<EventLines>;

    /// Messages and questions for the user
    Read GET "/inbox" ListInbox query(InboxQuery) => Json<Page<InboxItem>>;
    /// Answer an item
    Run POST "/inbox/{id}/answer" AnswerItem path(String) body(ItemAnswer) => Json<InboxItem>;
    /// Close an item
    Run POST "/inbox/{id}/dismiss" DismissItem path(String) => Json<InboxItem>;

    /// Goals, by priority
    Read GET "/goals" ListGoals query(GoalQuery) => Json<Page<Goal>>;
    /// A goal
    Read GET "/goals/{id}" ShowGoal path(String) => Json<Goal>;
    /// Make a goal
    Run POST "/goals" CreateGoal body(NewGoal) => Json<Goal>;
    /// Change a goal's priority or its words
    Run POST "/goals/{id}" ChangeGoal path(String) body(GoalUpdate) => Json<Goal>;

    /// The to-do list, the most urgent first
    Read GET "/backlog" ListTodos query(TodoQuery) => Json<Page<Todo>>;
    /// Add to it
    Run POST "/backlog" CreateTodo body(TodoEdit) => Json<Todo>;
    /// Change an item
    Run POST "/backlog/{id}" ChangeTodo path(String) body(TodoEdit) => Json<Todo>;
    /// Delete an item. Its steps stay
    Run DELETE "/backlog/{id}" DeleteTodo path(String) => Done;

    /// The council's deliberations, the latest first
    Read GET "/deliberations" ListDeliberations query(Paging<u32>) => Json<Page<Deliberation>>;
    /// One deliberation
    Read GET "/deliberations/{id}" ShowDeliberation path(String) => Json<Deliberation>;
    /// Delete a deliberation
    Admin DELETE "/deliberations/{id}" DeleteDeliberation path(String) => Done;

    /// The changes that the agent has proposed to its plugins and skills, the latest first
    Admin GET "/patches" ListPatches query(Paging<u32>) => Json<Page<Patch>>;
    /// One patch
    Admin GET "/patches/{id}" ShowPatch path(String) => Json<Patch>;
    /// Make a patch's change, if its file is as it was. A plugin that then fails to load is changed back
    Admin POST "/patches/{id}/apply" ApplyPatch path(String) => Json<Patch>;
    /// Undo an applied patch, if its file has not changed since
    Admin POST "/patches/{id}/revert" RevertPatch path(String) => Json<Patch>;
    /// Delete a patch. Its file stays as it is
    Admin DELETE "/patches/{id}" DeletePatch path(String) => Done;

    /// Whether the tools that are set up can be got at
    Read GET "/reachability" ShowReachability => Json<Reachability>;

    /// The mailboxes, calendars, address books and task lists
    Read GET "/accounts" ListAccounts query(Paging<u32>) => Json<Page<AccountInfo>>;
    /// Find an account's servers. No password is sent
    Admin POST "/account-search" FindAccount body(NewAccount) => Json<AccountPlan>;
    /// Add an account, once its servers have taken the password
    Admin POST "/accounts" AddAccount body(NewAccount) => Json<AccountTest>;
    /// Sign in to an account's servers. It changes and sends nothing
    Run POST "/accounts/{name}/test" TestAccount path(String) => Json<AccountTest>;
    /// Remove an account, with its password and the contacts that only it has
    Admin DELETE "/accounts/{name}" RemoveAccount path(String) => Done;

    /// Contacts, by name
    Read GET "/contacts" ListContacts query(ContactQuery) => Json<Page<Contact>>;
    /// Take the contacts of a vCard file
    Admin PUT "/contacts" ImportContacts upload(Bytes) => Json<ContactChanges>;
    /// Read the address books now
    Run POST "/contacts/sync" SyncContacts => Json<ContactChanges>;
    /// Delete a contact. One from an address book comes back while that has it
    Admin DELETE "/contacts/{id}" DeleteContact path(String) => Done;

    /// Every provider that can be signed in to, whether or not it is
    Read GET "/logins" ListLogins query(Paging<u32>) => Json<Page<LoginStatus>>;
    /// Begin to sign in, or store an API key
    Admin POST "/logins/{provider}" BeginLogin path(AuthProvider) body(NewLogin) => Json<LoginStep>;
    /// Finish that
    Admin POST "/logins/{provider}/finish" FinishLogin path(AuthProvider) body(LoginReturn) => Json<LoginStep>;
    /// Delete a provider's tokens and its key
    Admin DELETE "/logins/{provider}" EndLogin path(AuthProvider) query(Logout) => Done;

    /// The backends on which the shell and code can run. None is connected to
    Read GET "/backends" ListBackends query(Paging<u32>) => Json<Page<BackendInfo>>;
    /// Save a backend, without connecting to it or choosing it
    Admin POST "/backends/{name}" AddBackend path(String) body(NewBackend) => Json<BackendInfo>;
    /// Connect, and check the shell, the workspace and Python
    Admin POST "/backends/{name}/test" TestBackend path(String) body(BackendPatience) => Json<BackendTest>;
    /// Run new calls on this backend
    Admin POST "/backends/{name}/use" UseBackend path(String) => Json<BackendInfo>;
    /// Remove a backend that is not in use. Its files stay
    Admin DELETE "/backends/{name}" RemoveBackend path(String) => Done;

    /// The secrets in the vault, without their values
    Read GET "/secrets" ListSecrets query(Paging<u32>) => Json<Page<VaultEntry>>;
    /// Store a secret, or replace it
    Admin POST "/secrets/{name}" SetSecret path(String) body(NewSecret) => Json<VaultEntry>;
    /// Delete a secret
    Admin DELETE "/secrets/{name}" RemoveSecret path(String) => Done;

    /// Schedules, oldest first
    Read GET "/schedules" ListSchedules query(ScheduleQuery) => Json<Page<UpcomingSchedule>>;
    /// Make a schedule
    Admin POST "/schedules" CreateSchedule body(NewSchedule) => Json<UpcomingSchedule>;
    /// Change a schedule. It keeps its id and its runs, and its next time unless the timing changes
    Admin POST "/schedules/{id}" EditSchedule path(String) body(ScheduleEdit) => Json<UpcomingSchedule>;
    /// Disable or remove a schedule
    Admin DELETE "/schedules/{id}" DeleteSchedule path(String) query(Erasure) => Done;

    /// Every setting
    Read GET "/config" ShowConfig query(ConfigQuery) => Json<Value>;
    /// What is wrong with the settings
    Read GET "/config/problems" ListProblems query(ProblemQuery) => Json<Page<String>>;
    /// One setting, or a group
    Read GET "/config/values/{key}" ShowSetting path(String) => Json<Value>;
    /// Ask the model for one tool call
    Run POST "/config/probe" ProbeModel => Done;
    /// Change settings and keys
    Admin POST "/config" ChangeConfig body(ConfigChange) => Json<ConfigChanged>;

    /// Every channel, whether or not it is set up
    Read GET "/channels" ListChannels query(Paging<u32>) => Json<Page<ChannelStatus>>;
    /// Set a channel up, once its service has taken the credentials
    Admin POST "/channels/{channel}" SetUpChannel path(Channel) body(ChannelSetup) => Json<ChannelReady>;
    /// Stop a channel, and delete its credentials. Its senders are kept
    Admin DELETE "/channels/{channel}" RemoveChannel path(Channel) => Done;
    /// The people and groups that wait to be let in on a channel
    Read GET "/channel-pairings" ListSenderRequests query(Paging<u32>) => Json<Page<SenderRequest>>;
    /// Let one in, by its code
    Admin POST "/channel-pairings/{code}/approve" ApproveSender path(String) body(SenderApproval) => Json<Sender>;
    /// Turn one away. It gets no further code
    Admin POST "/channel-pairings/{code}/deny" DenySender path(String) => Json<Sender>;
    /// The people and groups that were let in or turned away
    Read GET "/senders" ListSenders query(Paging<u32>) => Json<Page<Sender>>;
    /// Let one in by its id, or change whether it is an approver
    Admin POST "/senders" AllowSender body(NewSender) => Json<Sender>;
    /// Make one a stranger again
    Admin DELETE "/senders/{id}" RevokeSender path(Uuid) => Done;

    /// The MCP servers
    Read GET "/servers" ListServers query(Paging<u32>) => Json<Page<Server>>;
    /// A server's tools. It is connected for this
    Run GET "/servers/{server}/tools" ListServerTools path(String) query(Paging<u32>) => Json<Page<ToolInfo>>;
    /// Add an MCP server
    Admin POST "/servers" AddServer body(NewServer) => Done;
    /// Remove an MCP server
    Admin DELETE "/servers/{server}" RemoveServer path(ServerName) => Done;
    /// End the servers that were removed from mcp.toml
    Admin POST "/mcp/reload" ReloadServers => Done;

    /// The skills
    Read GET "/skills" ListSkills query(Paging<u32>) => Json<Page<Skill>>;
    /// A skill, with its instructions
    Read GET "/skills/{name}" ShowSkill path(String) => Json<SkillDetail>;
    /// Install a skill
    Admin POST "/skills" InstallSkill body(NewSkill) => Json<Skill>;
    /// Remove a skill
    Admin DELETE "/skills/{name}" UninstallSkill path(String) => Done;

    /// The plugins
    Read GET "/plugins" ListPlugins query(Paging<u32>) => Json<Page<Plugin>>;
    /// Write a plugin to start from
    Admin POST "/plugins" CreatePlugin body(NewPlugin) => Json<PluginFile>;
    /// Load every plugin anew
    Admin POST "/plugins/reload" ReloadPlugins query(Paging<u32>) => Json<Page<Plugin>>;

    /// The tokens, without their secrets
    Admin GET "/tokens" ListTokens query(Paging<u32>) => Json<Page<Token>>;
    /// Make a token
    Admin POST "/tokens" CreateToken body(NewToken) => Json<CreatedToken>;
    /// Revoke a token
    Admin DELETE "/tokens/{name}" RevokeToken path(TokenName) => Done;

    /// The keys that operate from other machines
    Admin GET "/operators" ListOperators query(Paging<u32>) => Json<Page<Operator>>;
    /// Make a single-use URL for `hexis login`
    Admin POST "/operators" InviteOperator body(NewOperator) => Json<OperatorInvite>;
    /// Cut an operator's key off for good, or void its invite
    Admin DELETE "/operators/{name}" RevokeOperator path(TokenName) => Done;

    /// A backup, which holds the gateway's key. It is encrypted with age if `backup.recipient` is set
    Admin GET "/backup" TakeBackup query(BackupQuery) => Stream<Gzip>;
    /// Look for damage in the database
    Admin POST "/database/check" CheckDatabase => Done;
}
