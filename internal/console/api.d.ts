// The JSON that the server sends. Any string in it may have been written by an attacker.

interface Origin { mode?: string; command?: string[]; workspace?: string }

interface Evidence { kind: "flagged" | "destination" | "data"; source: string; passage?: string; mark?: string; signals?: string[]; decoded?: string }
interface Question { title: string; operation: string; detail?: string; covers?: string; tool?: string; evidence?: Evidence[]; rest?: string }
interface Choice { answer: string; label: string }
interface Prompt { id: string; run_id: string; questions: Question[]; choices: Choice[]; deadline: string; run: Origin }
interface Now { time: string; prompts: Prompt[]; live: string[]; problem: string }

interface Grant { id: string; run_id: string; covers: string; given: string; until?: string; suspended: boolean; run: Origin }

interface Run extends Origin {
  run_id: string; started: string; latest: string; ended?: string; exit_status?: number; live: boolean; trimmed?: boolean
  events: number; requests: number; spans: number; tool_calls: number; flagged: number; blocked: number; approved: number
  bytes_sent: number; input_tokens: number; output_tokens: number
  untrusted?: string; private?: string; outward?: string
}

interface Finding {
  source?: string; score: number; flagged: boolean; preview?: string; decoded?: string; signals?: { name: string; severity: string }[]
}
interface Lead { role: string; value?: string; source?: string; passage?: string }
interface Decision {
  outcome: string; cause: string; reason: string; host?: string; operation?: string; source?: string; effect?: string
  asked?: boolean; approved_by?: string; approved_via?: string; denied_by?: string; denied_via?: string
}
interface RequestDone {
  method: string; host: string; path?: string; status: number; refused?: boolean; bytes_sent: number; model_api?: string
  input_tokens?: number; output_tokens?: number; reason?: string
}
interface KeptBody { direction: string; content_type?: string; size: number; cut?: boolean; binary?: boolean; text?: string }

type Recorded = { id: number; run_id: string; time: string; request?: number } & (
  | ({ kind: "run_started" } & Origin)
  | { kind: "run_ended"; exit_status: number }
  | { kind: "span_read"; surface: string; source?: string; size: number }
  | ({ kind: "finding" } & Finding)
  | ({ kind: "decision" } & Decision)
  | ({ kind: "request_done" } & RequestDone)
  | { kind: "tool_called"; tool: string; subject?: string; destinations?: string[]; labels?: string[] }
  | { kind: "tainted"; label: string; source: string }
  | { kind: "approval_required"; title: string; operation?: string }
  | ({ kind: "lead" } & Lead)
  | { kind: "package_fetched"; ecosystem: string; name: string; version?: string }
  | ({ kind: "body" } & KeptBody)
  | { kind: "notice"; message: string }
)
interface Entry { event: Recorded; tag?: string }
interface Entries { entries: Entry[]; more: boolean; problem: string }

interface Table<Row> { rows?: Row[]; left_out?: number }
interface Reading { source: string; surface: string; size: number; flagged?: boolean; review?: boolean }
interface Calling { name: string; subject?: string; host?: string; effect?: string; passed: number; blocked: number }
interface Sending { host: string; model?: boolean; requests: number; refused: number; unended: number; bytes_sent: number; credentials?: string[] }
interface Source { name: string; since?: number; private?: boolean; finding?: Finding }
interface Act {
  id: number; time: string; request: number; operation: string; host?: string
  outcome?: string; cause?: string; reason?: string; by?: string; via?: string; leads?: Lead[]
}
interface Story {
  counted: number; whole: boolean
  read: Table<Reading>; called: Table<Calling>; sent: Table<Sending>; sources: Table<Source>; acts: Table<Act>
}

interface Setting { key: string; value: string; choices: string[]; allowed: string[]; own: string; from: string; floor: string }
interface Settings { settings: Setting[]; hosts: { host: string; service: string; mode?: string }[]; hostless: string[] }
interface Workspaces { workspaces: { path: string; named: boolean }[]; file: string; home: string }

interface Model { name: string; status: string; version?: string; size: number; used_for: string[]; problem?: string }
interface Pull { state: string; name: string; stage: string; done: number; total: number; error?: string }
interface Models { entries: Model[]; tier: string; lacking: boolean; pull: Pull; problem: string }
interface PullPart { name: string; version: string; installed: boolean; from: string; download: number; disk: number }

/** What follows "#/" in the address. */
interface Route { parts: string[]; query: URLSearchParams }
/** A page fills main, and stops its work when left is aborted. */
type Page = (main: HTMLElement, route: Route, left: AbortSignal) => void
type Child = Node | string | false | undefined | Child[]
