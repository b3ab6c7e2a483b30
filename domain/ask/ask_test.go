package ask

import (
	"testing"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/estest"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
)

func TestAReplyAnswersOneAskThatWasOpenAtItsTime(t *testing.T) {
	opened := func(key id.Message) Opened {
		return Opened{Question: message.Message{ID: key, Space: "s"}, From: "ada", To: "bo", Deadline: estest.Now.Add(time.Minute)}
	}
	board := estest.Given(Events, opened("1"), opened("2"))
	reply := message.Message{ID: "r", Space: "s", Sender: message.Sender{SenderID: "bo"}}
	board.When(Answer{Reply: reply, At: estest.Now}.Decide).Then(t, Answered{"1", "r"}).When(Expired{"1"}.Decide).ThenNothing(t)
	board.When(Answer{reply, estest.Now, "2"}.Decide).Then(t, Answered{"2", "r"})
	board.When(Answer{reply, estest.Now, "other"}.Decide).ThenNothing(t)
	board.When(Answer{Reply: reply, At: estest.Now.Add(-time.Second)}.Decide).ThenNothing(t)
	board.When(Answer{Reply: reply, At: estest.Now.Add(time.Minute)}.Decide).ThenNothing(t)
}
