version: v2
lint:
  use: [STANDARD]
  # The service is called Browser, and its messages are named for what they hold.
  except: [SERVICE_SUFFIX, RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
  ignore: [google, grpc]
