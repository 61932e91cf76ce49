#include "perfdeck/cli/command.h"

#include <locale.h>
#include <malloc.h>

int main(int argc, char **argv)
{
    /* Text is UTF-8 whatever the user's locale; libarchive needs to be told. Numbers stay in "C".
     */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* Sweeping up the fast bins costs more than they save once large JSON trees are freed. */
    mallopt(M_MXFAST, 0);
    return cli_main(argc, argv);
}
