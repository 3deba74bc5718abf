/* agent_watch.h: the sensor for the agent in a terminal's foreground. No call blocks.
 * agents/agent.h says how its state is found, and launcher/launch.h how it was started.
 *
 * A watch is in one of four states:
 *
 *   no agent    A new foreground group or a first OSC 7501 report starts a search of the group at
 *               once. Other output starts one with a back-off, unless the shell is at its prompt.
 *   pending     The first search, or the new instance's first read of its files, is under way.
 *   published   agent_watch_get returns the agent.
 *   background  Another group has the foreground. The instance is kept, but not returned.
 *
 * An instance ends when its process exits, when its definition changes, or when another agent takes
 * the foreground. One without a definition also ends when it clears its report. */
#pragma once
#include "padi/sensors/agents/agent.h"
#include "padi/sensors/agents/screen_rules.h"
#include "padi/sensors/launcher/launch.h"
#include "proto/lib/loop.h"
#include "proto/store/layout.h"
#include "proto/wire/pack.h"

struct agent_watch;

/* schedule asks for another agent_watch_poll, which is also how a change is announced. It may be
 * called from inside any of these functions, so it must only start a timer. */
struct agent_watch *agent_watch_new(loop_fn *schedule, void *context);
/* Pass in the conversation, or NULL, that an earlier padi found. Call it before the first poll. */
void agent_watch_recall(struct agent_watch *w, struct process process, const char *session_id);
/* Pass in each command that kolu runs there, the first before any poll. Takes *request. */
void agent_watch_expect(struct agent_watch *w, struct launch_request *request);
/* Cheap if nothing has changed. group is the foreground process group, or 0. */
void agent_watch_poll(struct agent_watch *w, struct process root, pid_t group,
                      const struct store *store);

/* The rest accept a NULL watch. */
void agent_watch_free(struct agent_watch *w);
/* NULL if there is no agent. Valid until the event loop's next turn. */
const struct agent *agent_watch_get(const struct agent_watch *w);
/* How that agent was started; NULL if it has no definition. This may change until it is ready. */
const struct launch *agent_watch_launch(const struct agent_watch *w);
enum agent_box agent_watch_box(const struct agent_watch *w, const struct store *store);
/* The same, with the rule that says so. */
struct box_report agent_watch_read_box(const struct agent_watch *w, const struct store *store);
/* While this is true, agent_watch_get returning NULL does not mean that there is no agent. */
bool agent_watch_is_pending(const struct agent_watch *w);
/* Whether an agent is kept while another group has the foreground. */
bool agent_watch_is_in_background(const struct agent_watch *w);
/* Read the agent's files and screen again, starting at the next poll. */
void agent_watch_refresh(struct agent_watch *w);
/* Whether that is under way, or the latest input has yet to reach the agent's files. */
bool agent_watch_is_refreshing(const struct agent_watch *w);
/* Whether a turn is under way that a hang-up would leave running, and that Escape ends. */
bool agent_watch_needs_interrupt(const struct agent_watch *w);
/* Whether a change is expected that only the screen will show, so that kaval should publish the
 * screen without its usual delay. */
bool agent_watch_wants_screen(const struct agent_watch *w);

/* Add a Record's agent, which is nil if there is none. The second also adds the evidence. */
void agent_watch_describe(const struct agent_watch *w, struct pack *out);
void agent_watch_explain(const struct agent_watch *w, struct pack *out);

/* The sum over the terminal's turns, for the Record's agent. A transcript may have only the last.
 */
void agent_watch_set_total_tokens(struct agent_watch *w, int64_t tokens);
