/* Explaining an agent's state. */
ROW(VERB_EXPLAIN, verb_explain, "agent_explain", PADI, RIGHT_READ, "Say why a terminal's agent state is what it is.",
    "{id, agent~: Agent, reason, since?: int, box?: \"empty\" | \"draft\" | \"unknown\", resume?: [text], "
    "evidence: [{source: \"process\" | \"status\" | \"title\" | \"files\" | \"screen\", says~, detail}]}",
    ARGS(TERMINAL))
