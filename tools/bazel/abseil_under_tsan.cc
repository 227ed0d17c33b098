#include <absl/synchronization/mutex.h>

// Under TSan the header leaves this to the library, which was built without it.
void absl::Mutex::Dtor() {}
