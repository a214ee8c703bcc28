/* The passing of time: a clock, and a progress bar on standard error if that is a terminal. */
#ifndef KETLA_TOOLS_PROGRESS_H
#define KETLA_TOOLS_PROGRESS_H

/* Fits ketla_context_options.progress, and never cancels. */
int progress_draw(void *user, const char *stage, double fraction);

void progress_erase(void);

/* Counts from an arbitrary moment. */
double seconds_now(void);

#endif
