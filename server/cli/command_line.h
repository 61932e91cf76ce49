/* Reads a command's arguments by the parameter lists that it declares. */
#pragma once

#include "perfdeck/cli/command.h"

typedef struct command_line {
    GStrv arguments;
    GStrv after_dashes;
    params *options;
} command_line;

/* `words` starts with the command's name. For --help it prints the help and exits. */
command_line *command_line_parse(const command *c, char **words, GError **err);
void command_line_free(command_line *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(command_line, command_line_free)
