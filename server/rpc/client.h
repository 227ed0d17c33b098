#pragma once

#include <memory>
#include <string>

#include "server/rpc/stream.h"

namespace grpc {
class Channel;
class ChannelArguments;
}  // namespace grpc

namespace browserd {

// Pings the server after each `interval` of a call, and fails the connection if no answer comes within `patience`.
void NoticeSilence(grpc::ChannelArguments& arguments, Duration interval, Duration patience);

// The calling end. Read() gives false only if the RPC ended well, and otherwise its failure, which also explains a
// failed Write(). Destroying it cancels the RPC, so let every task on it return first.
class ClientStream : public RpcStream {
 public:
  // Once every Write() has returned.
  virtual void FinishWriting() = 0;
  virtual void Cancel() = 0;
};

// Calls a browserd from a loop: over the network, or within this process.
class RpcClient {
 public:
  RpcClient(std::shared_ptr<grpc::Channel> channel, Metadata metadata)
      : channel_(std::move(channel)), metadata_(std::move(metadata)) {}

  // `method` is like "Browser/Read". The RPC gets the call's deadline and cancellation.
  std::unique_ptr<ClientStream> Open(const Call& call, std::string_view method) const;
  // The same with its one request sent.
  Task<std::unique_ptr<ClientStream>> Send(const Call& call, std::string_view method,
                                           const google::protobuf::Message& request) const;
  Task<> Ask(const Call& call, std::string_view method, const google::protobuf::Message& request,
             google::protobuf::Message& response) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  Metadata metadata_;
};

}  // namespace browserd
