// The API's types, from `api.d.ts`, which `make lint` generates from the OpenAPI document.
import type { components } from "./api";

type Schemas = components["schemas"];

declare global {
  namespace Api {
    type Alias = Schemas["Alias"];
    type Beat = Schemas["Beat"];
    type Capability = Schemas["CapabilityInfo"];
    type Conversation = Schemas["Conversation"];
    type Copy = Schemas["TrackedCopy"];
    type DeskItem = Schemas["DeskItem"];
    type Document = Schemas["Document"];
    type DocumentDetail = Schemas["DocumentDetail"];
    type DocumentText = Schemas["DocumentText"];
    type FoundPassages = Schemas["FoundPassages"];
    type Ingested = Schemas["Ingested"];
    type Studied = Schemas["Studied"];
    type StudyCost = Schemas["StudyCost"];
    type Event = Schemas["Event"];
    type FileItem = Schemas["FileItem"];
    type Goal = Schemas["Goal"];
    type Grant = Schemas["Grant"];
    type InboxItem = Schemas["InboxItem"];
    type Job = Schemas["Job"];
    type JobCount = Schemas["JobCount"];
    type JobDetail = Schemas["JobDetail"];
    type Memory = Schemas["Memory"];
    type Message = Schemas["Message"];
    type Pairing = Schemas["Pairing"];
    type Plugin = Schemas["Plugin"];
    type Question = Schemas["Question"];
    type RuleOptions = Schemas["RuleOptions"];
    type Schedule = Schemas["Schedule"];
    type Server = Schemas["Server"];
    type Skill = Schemas["Skill"];
    type Status = Schemas["Status"];
    type Token = Schemas["Token"];
    type ToolCall = Schemas["ToolCall"];
    type ToolInfo = Schemas["ToolInfo"];
    type Transcript = Schemas["Transcript"];
    type Operator = Schemas["Operator"];
    type Invite = Schemas["Invite"];
    type ChannelReady = Schemas["ChannelReady"];
    type ContactChanges = Schemas["ContactChanges"];
    type Contact = Schemas["Contact"];
    type Todo = Schemas["Todo"];
    type Attachment = Schemas["Attachment"];
    type Deliberation = Schemas["Deliberation"];
    type Patch = Schemas["Patch"];
    type BackendInfo = Schemas["BackendInfo"];
    type BackendTest = Schemas["BackendTest"];
    type VaultEntry = Schemas["VaultEntry"];
    type LoginStep = Schemas["LoginStep"];
    type LoginStatus = Schemas["LoginStatus"];
    type AccountTest = Schemas["AccountTest"];
    type AccountInfo = Schemas["AccountInfo"];
    type ChannelStatus = Schemas["ChannelStatus"];
    type Sender = Schemas["Sender"];
    type SenderRequest = Schemas["SenderRequest"];
    type CreatedToken = Schemas["CreatedToken"];
    type Recalled = Schemas["Recalled"];
    type Node = Schemas["Node"];
    type InviteUse = Schemas["InviteUse"];
    type Turn = Schemas["Turn"];
    type Update = Schemas["Update"];
    type Consent = Schemas["Consent"];
    type ImportReport = Schemas["ImportReport"];
    type LearningStatus = Schemas["LearningStatus"];
    type Maturity = Schemas["Maturity"];
    type Persona = Schemas["Persona"];
    type Proposal = Schemas["Proposal"];
    type Replacement = Schemas["Replacement"];
    type RestReport = Schemas["RestReport"];
    type RetentionStatus = Schemas["RetentionStatus"];
    type SkillProposal = Schemas["SkillProposal"];
    type StagedRecord = Schemas["StagedRecord"];
    type Trait = Schemas["Trait"];
    type Page<T> = { items: T[]; next: string | null };
  }

  type VNode = { type: unknown; props: object };
  type Child = VNode | string | number | null | undefined | false | Child[];
  type Attributes = Record<string, string | number | boolean | null | undefined | object>;

  type Session = { id: string; browser: string; origin: string; created_at: string; last_used_at: string };
  type Sessions = { own: string; all: Session[]; route: string | null };
  /** Why the page is not up to date. */
  type Trouble = { kind: "offline" | "unreachable" | "away" | "frozen" | "signed_out"; why?: string };

  var trustedTypes: { createPolicy(name: string, rules: object): { createScriptURL(url: string): string } } | undefined;

  /** What follows the `#`: a page, a thing on it, and a query. */
  type Route = { page: string; id: string; query: URLSearchParams };
  /** Loads what a page shows, and gives the function that draws it. */
  type Page = (route: Route) => Promise<() => Child>;
}
