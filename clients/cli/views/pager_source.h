/* pager_source.h: the part of the pager (pager.h) that gets its lines from padi. */
#pragma once
#include "clients/cli/views/pager.h"

void pager_say(struct pager *p, const char *text);
/* Replace the lines by those of that subject. */
void pager_load(struct pager *p, enum pager_subject subject);
void pager_go_to_start(struct pager *p);
void pager_go_to_end(struct pager *p);
/* Call it after scrolling. */
void pager_load_nearby(struct pager *p);
/* Go to the next match of the needle, round the end if need be. */
void pager_search(struct pager *p, bool goes_back);
