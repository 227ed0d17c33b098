// Usage: example read URL | login URL USER | task URL
package main

//go:generate buf generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	pb "example/gen/browserd/v1"
)

// codeOf gives browserd's code, or gRPC's own if the server was not reached.
func codeOf(err error) string {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info.GetReason()
		}
	}
	return status.Code(err).String()
}

func read(ctx context.Context, browser pb.BrowserClient, url string) error {
	page, err := browser.Read(ctx, &pb.ReadRequest{Url: url, Format: pb.Format_FORMAT_MARKDOWN})
	if codeOf(err) == "blocked_private_host" {
		return errors.New("that host is private; start the server with --allow-private-host")
	} else if err != nil {
		return err
	}
	fmt.Println(page.GetContent())
	return nil
}

func login(ctx context.Context, browser pb.BrowserClient, url, user string) error {
	// With no session key, the session is this stream's own, and ends with it.
	stream, err := browser.Command(ctx)
	if err != nil {
		return err
	}
	var reply *pb.CommandResponse
	for _, request := range []*pb.CommandRequest{
		{Command: &pb.CommandRequest_Navigate{Navigate: &pb.Navigate{Url: url}}},
		{Command: &pb.CommandRequest_Fill{Fill: &pb.Fill{Selector: "[autocomplete=username]", Text: &user}}},
		{Command: &pb.CommandRequest_Fill{Fill: &pb.Fill{Selector: "[type=password]", Text: new(os.Getenv("PASSWORD"))}}},
		{
			Command: &pb.CommandRequest_Press{Press: &pb.Press{Key: "Enter"}},
			Include: &pb.Include{Settle: true, Content: pb.Format_FORMAT_TEXT},
		},
	} {
		// If the stream has ended, Send gives io.EOF and Recv says why.
		if err := stream.Send(request); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if reply, err = stream.Recv(); err != nil {
			return err
		}
		if reply.GetCode() != "" {
			return fmt.Errorf("%s: %s", reply.GetCode(), reply.GetError())
		}
	}
	fmt.Println(reply.GetIncluded().GetContent().GetContent())
	return stream.CloseSend()
}

func task(ctx context.Context, browser pb.BrowserClient, url string) error {
	schema, err := structpb.NewValue(map[string]any{
		"type":       "object",
		"properties": map[string]any{"plan": map[string]any{"type": "string"}, "price": map[string]any{"type": "number"}},
		"required":   []any{"plan", "price"},
	})
	if err != nil {
		return err
	}
	events, err := browser.StreamExecute(ctx, &pb.ExecuteRequest{Task: "Find the cheapest paid plan.", StartUrl: url, Schema: schema})
	if err != nil {
		return err
	}
	for {
		event, err := events.Recv()
		if err != nil {
			return err
		}
		if step := event.GetStep(); step != nil {
			log.Printf("%d. %s", step.GetStep(), step.GetAction())
		}
		if result := event.GetResult(); result != nil {
			if result.GetStatus() != pb.RunStatus_RUN_STATUS_COMPLETED {
				return fmt.Errorf("%s: %s", cmp.Or(result.GetCode(), "stopped"), result.GetError())
			}
			output := result.GetOutput().GetStructValue().AsMap()
			fmt.Println(output["plan"], "costs", output["price"])
			return nil
		}
	}
}

func run(args []string) error {
	address := cmp.Or(os.Getenv("BROWSERD_SERVER"), "127.0.0.1:7300")
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer connection.Close()
	browser := pb.NewBrowserClient(connection)
	ctx := context.Background()
	if key := os.Getenv("BROWSERD_API_KEY"); key != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+key)
	}

	switch {
	case len(args) == 2 && args[0] == "read":
		return read(ctx, browser, args[1])
	case len(args) == 3 && args[0] == "login":
		return login(ctx, browser, args[1], args[2])
	case len(args) == 2 && args[0] == "task":
		return task(ctx, browser, args[1])
	}
	return errors.New("usage: example read URL | login URL USER | task URL")
}

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		if failure, ok := status.FromError(err); ok {
			log.Fatalf("%s: %s", codeOf(err), failure.Message())
		}
		log.Fatal(err)
	}
}
