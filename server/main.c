#include "perfdeck/cli/command.h"

#include <locale.h>

int main(int argc, char **argv)
{
    /* Text is UTF-8 whatever the user's locale; libarchive needs to be told. Numbers stay in "C".
     */
    setlocale(LC_CTYPE, "C.UTF-8");
    return cli_main(argc, argv);
}
