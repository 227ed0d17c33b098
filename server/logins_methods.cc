// The Logins service.

#include <absl/strings/str_cat.h>

#include "browserd/v1/logins.pb.h"
#include "engine/commands/file_chunks.h"
#include "engine/engine.h"
#include "engine/session/saved_logins.h"
#include "policy/storage_state.h"
#include "server/methods.h"

namespace browserd {
namespace {

// Whether a request is about what `persist` keeps, and not about a saved state.
template <typename Request>
absl::StatusOr<bool> NamesBrowser(const Request& request) {
  if (request.has_browser() == !request.name().empty()) return Invalid("give either a state's name or a browser");
  return request.has_browser();
}

v1::Deleted DeletedIf(bool deleted) {
  v1::Deleted response;
  response.set_deleted(deleted);
  return response;
}

Task<v1::Credential> PutCredential(Call call, SavedLogins saved, v1::PutCredentialRequest request) {
  co_return co_await saved.PutCredential(call, {request.credential(), request.password()});
}

Task<v1::ListCredentialsResponse> ListCredentials(Call call, SavedLogins saved,
                                                  v1::ListCredentialsRequest /*request*/) {
  CO_ASSIGN_OR_RETURN(const std::vector<v1::Credential> all, co_await saved.Credentials(call));
  v1::ListCredentialsResponse response;
  response.mutable_credentials()->Assign(all.begin(), all.end());
  co_return response;
}

Task<v1::Deleted> DeleteCredential(Call call, SavedLogins saved, v1::DeleteCredentialRequest request) {
  CO_ASSIGN_OR_RETURN(const bool deleted, co_await saved.DeleteCredential(call, request.name()));
  co_return DeletedIf(deleted);
}

Task<v1::ListStatesResponse> ListStates(Call call, SavedLogins saved, v1::ListStatesRequest /*request*/) {
  CO_ASSIGN_OR_RETURN(const std::vector<std::string> names, co_await saved.StateNames(call));
  CO_ASSIGN_OR_RETURN(const std::vector<std::string> browsers, co_await saved.PersistedNames(call));
  v1::ListStatesResponse response;
  response.mutable_names()->Assign(names.begin(), names.end());
  response.mutable_browsers()->Assign(browsers.begin(), browsers.end());
  co_return response;
}

Task<v1::ImportStateResponse> ImportState(Call call, SavedLogins saved, v1::ImportStateRequest request) {
  CO_ASSIGN_OR_RETURN(const bool persisted, NamesBrowser(request));
  CO_ASSIGN_OR_RETURN(LoginState state, ParseStorageState(request.data()));
  v1::ImportStateResponse response;
  response.set_cookies(static_cast<int>(state.cookies.size()));
  response.set_origins(static_cast<int>(state.origins.size()));
  if (persisted) {
    CO_RETURN_IF_ERROR(co_await saved.PutPersisted(call, request.browser(), std::move(state)));
  } else {
    CO_RETURN_IF_ERROR(co_await saved.PutState(call, request.name(), std::move(state)));
  }
  co_return response;
}

Task<> ExportState(Rpc& rpc) {
  v1::ExportStateRequest request;
  CO_RETURN_IF_ERROR(co_await ReadRequest(rpc, request));
  CO_RETURN_IF_ERROR(CheckFields(request));
  CO_ASSIGN_OR_RETURN(Owner owner, rpc.caller.OwnerOf(request.user(), request.agent()));
  SavedLogins saved(rpc.engine.vault(), std::move(owner));
  CO_ASSIGN_OR_RETURN(const bool persisted, NamesBrowser(request));
  SavedLogins::Persisted found;
  if (persisted) {
    CO_ASSIGN_OR_RETURN(found, co_await saved.PersistedFor(rpc.call, request.browser()));
  } else {
    CO_ASSIGN_OR_RETURN(found.state, co_await saved.State(rpc.call, request.name()));
  }
  const std::string file = WriteStorageState(found.state);
  for (size_t at = 0; at < file.size(); at += kChunkBytes) {
    v1::ExportStateResponse part;
    part.set_data(std::string_view(file).substr(at, kChunkBytes));
    CO_RETURN_IF_ERROR(co_await rpc.stream.Write(part));
  }
  co_return absl::OkStatus();
}

Task<v1::Deleted> DeleteState(Call call, SavedLogins saved, v1::DeleteStateRequest request) {
  CO_ASSIGN_OR_RETURN(const bool persisted, NamesBrowser(request));
  CO_ASSIGN_OR_RETURN(const bool deleted, co_await (persisted ? saved.DeletePersisted(call, request.browser()) : saved.DeleteState(call, request.name())));
  co_return DeletedIf(deleted);
}

template <typename Request, typename Response>
Task<Response> ForOwner(asio::awaitable<absl::StatusOr<Response>> (*handle)(Call, SavedLogins, Request), Rpc& rpc,
                        Request request) {
  CO_ASSIGN_OR_RETURN(Owner owner, rpc.caller.OwnerOf(request.user(), request.agent()));
  co_return co_await handle(rpc.call, SavedLogins(rpc.engine.vault(), std::move(owner)), std::move(request));
}

// Every method is about the one owner that its request names.
template <typename Request, typename Response>
void Add(Methods& methods, std::string_view name,
         asio::awaitable<absl::StatusOr<Response>> (*handle)(Call, SavedLogins, Request)) {
  methods.AddUnary<Request, Response>(absl::StrCat("Logins/", name), kOwners,
                                      std::bind_front(ForOwner<Request, Response>, handle));
}

}  // namespace

void AddLoginsMethods(Methods& methods) {
  Add(methods, "PutCredential", PutCredential);
  Add(methods, "ListCredentials", ListCredentials);
  Add(methods, "DeleteCredential", DeleteCredential);
  Add(methods, "ListStates", ListStates);
  Add(methods, "ImportState", ImportState);
  methods.AddStream("Logins/ExportState", kOwners, ExportState);
  Add(methods, "DeleteState", DeleteState);
}

}  // namespace browserd
