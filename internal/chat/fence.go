package chat

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// Fence puts text between two marker lines, and returns a sentence that explains them to the
// model. The marker is drawn after the text was written, so the text cannot close it.
func Fence(text string) (fenced, explanation string) {
	marker := rand.Text()
	// A server may read a chat template's own tokens, such as <|im_end|>, in a message. That would end it, fence and all.
	return fmt.Sprintf("BEGIN-%[1]s\n%[2]s\nEND-%[1]s", marker, templateTokens.Replace(text)),
		fmt.Sprintf("The text is everything between the line BEGIN-%[1]s and the line END-%[1]s.", marker)
}

var templateTokens = strings.NewReplacer(
	"<|", "< |", "<｜", "< ｜", "</s>", "< /s>", "[INST]", "[ INST]", "[/INST]", "[ /INST]",
	"<start_of_turn>", "< start_of_turn>", "<end_of_turn>", "< end_of_turn>",
)

// unwrap does not search prose for JSON: that could be some that the model quotes from the text.
func unwrap(content string) string {
	content = strings.TrimSpace(content)
	if strings.HasPrefix(content, "<think>") {
		_, content, _ = strings.Cut(content, "</think>")
		content = strings.TrimSpace(content)
	}
	if fenced, ok := strings.CutPrefix(content, "```"); ok {
		content = strings.TrimSuffix(strings.TrimPrefix(fenced, "json"), "```")
	}
	return strings.TrimSpace(content)
}
