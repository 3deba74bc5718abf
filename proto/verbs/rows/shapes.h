/* The shapes that results share. */
{ "Record",
  "{id, name?, state: \"active\" | \"sleeping\" | \"parked\" | \"exited\", pid: int, cwd, git~: Git, pr: PullRequest, "
  "agent?~: Agent, foreground?~: {name, title~}, ports?: Ports, sleptAt?: int, parkedAt?: int, exit?: Exit, "
  "location: {kind}, lastActivityAt~: int, createdAt: int, parentId?, intent?, program?, tmux?: \"leader\" | \"pane\", "
  "lastAgentCommand?, restoreTarget?: RestoreTarget, "
  "notice?, themeName?, canvasLayout?: any, subPanel?: any, rightPanel?: any, seenAt?: int, "
  "brain?: {armed: bool, needsHuman: bool}, attention?: Attention, queued?: int, outdated?: bool, "
  "cols: int, rows: int, offset: int, pinned: bool, viewers: int}" },
{ "Git",
  "{repoRoot, repoName, worktreePath, branch, isWorktree: bool, mainRepoRoot, remoteUrl~, "
  "dirty~: int, ahead~: int, behind~: int, stale?: bool}" },
{ "PullRequest",
  "{kind: \"pending\" | \"absent\" | \"unsupported\" | \"unavailable\" | \"ok\", source?: {provider, code}, "
  "value?: {number: int, title, url, state: \"open\" | \"closed\" | \"merged\", "
  "checks~: \"pending\" | \"pass\" | \"fail\", checkRuns: [{name, outcome: \"pending\" | \"pass\" | \"fail\"}]}}" },
{ "Agent",
  "{kind, state: \"thinking\" | \"tool_use\" | \"running_background\" | \"awaiting_user\" | \"waiting\" | \"unknown\", "
  "since: int, sessionId, model~, summary~, taskProgress~: {total: int, completed: int}, contextTokens~: int, startedAt~: int, "
  "totalTokens~: int, background: int, workflow?~: any, source, question?, dialog?: Dialog}" },
{ "Dialog", "{id, question, choices: [{number: int, label}]}" },
{ "Attention",
  "{reason: \"question\" | \"failed\" | \"limited\" | \"crashed\" | \"cut-off\" | \"finished\", since: int, detail?}" },
{ "Turn",
  "{number: int, sessionId, by: \"person\" | \"script\", ticket?: int, prompt~, reply~, outcome: Outcome, error?, "
  "startedAt: int, endedAt~: int, tokens~: int, offset: int, truncated?: bool, unsaved?: bool, changes~: Changes}" },
{ "Outcome", "\"running\" | \"done\" | \"failed\" | \"interrupted\" | \"crashed\" | \"cut-off\"" },
{ "Changes", "{files: int, added: int, removed: int, late?: bool, shared?: bool, skipped?: [text]}" },
{ "Ports",
  "{status: \"unknown\" | \"known\", "
  "list?: [{port: int, name, scope: \"any\" | \"loopback\" | \"interface\", family: \"v4\" | \"v6\"}]}" },
{ "RestoreTarget", "{kind: \"exact\" | \"fresh\" | \"reported\" | \"restart\", agent?, command, sessionId?}" },
{ "Brain",
  "{id, goal~, armed: bool, thinking: bool, problem~, warning?, tokens: int, tokensToday: int, dailyTokens: int, "
  "sendsPerMinute: int, cursor: int, readings: [Reading]}" },
{ "Reading",
  "{number: int, action: \"send\" | \"wait\" | \"none\", keys~, risk: \"low\" | \"medium\" | \"high\", why, "
  "needsHuman: bool, dissent: bool, quorum: bool, lenses: [View], arbiter: View, screenHash, "
  "state: \"offered\" | \"stale\" | \"refused\" | \"sending\" | \"sent\" | \"unconfirmed\", at: int, tokens: int}" },
{ "View", "{role, action?, keys?~, risk?, why?, error?}" },
{ "Exit", "{code?: int, signal?: int, unknown?: bool}" },
{ "Daemon", "{daemon, wire: int, revision?: int, version, build, pid: int, startedAt: int, socket, stateRoot, kavalSocket?, warning?, terminals?: int}" },
{ "Pty", "{id, pid: int, startTicks: int, exit?: Exit, fd: bool}" },
{ "Output", "{data: bytes, offset?: int, lines?: int, typed: int, repaint?: bool, cursorRow?: int}" },
{ "Change",
  "{kind: \"terminal\", seq: int, id, name?, live: bool} | {kind: \"activity\", seq: int, id, name?, activity: bool} | "
  "{kind: \"removed\", seq: int, id, name?} | "
  "{kind: \"urgency\", seq: int, id, urgency: \"awaiting\" | \"finished\" | \"working\" | \"linger\" | \"none\", since?: int}" },
