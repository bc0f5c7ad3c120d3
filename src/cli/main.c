#include <stdio.h>

int main(void) {
    return puts("greenwise " GW_VERSION) < 0;
}
