/* A progress bar on standard error, drawn only if that is a terminal. */
#ifndef KETLA_TOOLS_PROGRESS_H
#define KETLA_TOOLS_PROGRESS_H

/* Fits ketla_context_options.progress, and never cancels. */
int progress_draw(void *user, const char *stage, double fraction);

void progress_erase(void);

#endif
