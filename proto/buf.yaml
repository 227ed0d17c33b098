version: v2
lint:
  use: [STANDARD]
  # The service is called Browser, and its messages are named for what they hold.
  except: [SERVICE_SUFFIX, RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
  ignore: [google, grpc]
breaking:
  use: [FILE]
  # What a run's model replies is between it and the server.
  ignore: [google, grpc, browserd/v1/model_reply.proto]
