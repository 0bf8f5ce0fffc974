package copilot

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/github/copilot-sdk/go"
	"github.com/github/copilot-sdk/go/rpc"

	"gh-factory/runtime/agent"
)

// opening is the prompt, with the images that the model takes. The CLI would drop the others in silence.
func (x *exchange) opening(ctx context.Context, req agent.Request) sdk.MessageOptions {
	room, why := len(req.Images), "it takes no images"
	if room > 0 {
		if room = x.cli.imageRoom(ctx, x.model, room); room > 0 {
			why = fmt.Sprintf("it takes only %d at once", room)
		}
	}
	message := sdk.MessageOptions{Prompt: req.Prompt + x.conversation.Unseen(req.Images[room:], why)}
	for _, image := range req.Images[:room] {
		message.Attachments = append(message.Attachments, &sdk.AttachmentBlob{Data: new(image.Base64()), MIMEType: image.MediaType, DisplayName: new(image.Name)})
	}
	return message
}

// imageRoom is how many of the wanted images a model takes. Without a list that says, it is tried with all.
func (c *cli) imageRoom(ctx context.Context, model string, wanted int) int {
	if c.options.Provider != nil {
		return wanted
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	list, err := c.rpc.Models.List(ctx, &rpc.ModelsListRequest{})
	if err != nil {
		return wanted
	}
	i := slices.IndexFunc(list.Models, func(m rpc.Model) bool { return m.ID == model })
	if i < 0 {
		return wanted
	}
	switch can := list.Models[i].Capabilities; {
	case can.Supports == nil || can.Supports.Vision == nil || !*can.Supports.Vision:
		return 0
	case can.Limits != nil && can.Limits.Vision != nil && can.Limits.Vision.MaxPromptImages > 0:
		return min(wanted, int(can.Limits.Vision.MaxPromptImages))
	}
	return wanted
}
