#pragma once

namespace browserd {

// Chromium fails its requests with ERR_NETWORK_CHANGED whenever any address of the machine changes, although they only
// go to our proxy on loopback, and has no switch against that. It learns of changes from a routing socket, and without
// one takes itself to be online for good. This denies such sockets to the calling process and its children, which also
// can no longer gain privileges. It makes only system calls, so it is safe between fork and exec.
void HideNetworkChanges();

}  // namespace browserd
