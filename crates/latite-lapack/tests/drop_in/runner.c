// A program with no BLAS of its own. Each argument in turn is a library to open privately, as
// Python opens a module, or `close` to close it, or a function of the program or that library to
// call.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int count, char** arguments) {
    alarm(300);
    void* library = NULL;
    for (char** word = arguments + 1; word < arguments + count; word++) {
        if (strchr(*word, '/')) {
            library = dlopen(*word, RTLD_LAZY | RTLD_LOCAL);
            if (!library) return fprintf(stderr, "%s\n", dlerror());
        } else if (!strcmp(*word, "close")) {
            dlclose(library);
        } else {
            void (*scenario)(void) = dlsym(RTLD_DEFAULT, *word);
            if (!scenario) scenario = dlsym(library, *word);
            scenario();
        }
    }
}
