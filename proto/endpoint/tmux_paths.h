/* tmux_paths.h: the folders of the tmux stand-in (clients/tmux/), in a machine folder. */
#pragma once

/* Links to kolu and to the stand-in. A terminal with --tmux has it on its PATH in place of bin. */
#define TMUX_TOOLS_FOLDER "bin-with-tmux"
/* Holds a folder for each terminal that has used the stand-in, named by its id. */
#define TMUX_STATE_FOLDER "tmux"
