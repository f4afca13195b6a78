/* libarchive calls arc4random_buf, which is new in glibc 2.36. Its own replacement does not compile
 * with that release's headers, so it is linked with this one. */
#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

__attribute__((visibility("hidden"))) void __wrap_arc4random_buf(void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = getrandom((char *)buffer + done, size - done, 0);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            abort();
    }
}
