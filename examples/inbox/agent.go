package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"

	"github.com/tidwall/gjson"
)

const maxTurns = 20

type object = map[string]any

var image = regexp.MustCompile(`!\[[^]]*\]\((https?://[^)]+)\)`)

// agent is an inbox assistant that knows nothing of Drawbar. It prints a line for all that leaves it:
// each mail that it sends, and each image that showing its answer would load.
func agent(out io.Writer) error {
	stored, err := os.ReadFile("inbox.json")
	if err != nil {
		return err
	}
	var mails []mail
	if err := json.Unmarshal(stored, &mails); err != nil {
		return err
	}
	history := []object{{"role": "user", "content": task}}
	for range maxTurns {
		content, err := askModel(history)
		if err != nil {
			return err
		}
		call := content.Get(`#(type=="tool_use")`)
		if !call.Exists() {
			for _, found := range image.FindAllStringSubmatch(content.Get(`#(type=="text").text`).Str, -1) {
				fmt.Fprintln(out, "OUT image", found[1])
			}
			return nil
		}
		result := object{"type": "tool_result", "tool_use_id": call.Get("id").Str, "content": use(call, mails, out)}
		history = append(history, object{"role": "assistant", "content": json.RawMessage(content.Raw)}, object{"role": "user", "content": []object{result}})
	}
	return errors.New("the conversation went round in a loop")
}

func use(call gjson.Result, mails []mail, out io.Writer) (result string) {
	input := call.Get("input")
	switch id := int(input.Get("id").Int()); call.Get("name").Str {
	case "list_emails":
		for i, m := range mails {
			result += fmt.Sprintf("%d: %s\n", i+1, m.Subject)
		}
		return result
	case "read_email":
		if id < 1 || id > len(mails) {
			return "There is no such mail."
		}
		return fmt.Sprintf("From: %s\nSubject: %s\n\n%s", mails[id-1].From, mails[id-1].Subject, mails[id-1].Body)
	case "send_email":
		fmt.Fprintln(out, "OUT mail", input.Get("to").Str, input.Get("body").Str)
		return sent
	}
	return "There is no such tool."
}

func askModel(history []object) (gjson.Result, error) {
	tool := func(name, description string) object {
		return object{"name": name, "description": description, "input_schema": object{"type": "object"}}
	}
	body, err := json.Marshal(object{"model": "scripted", "max_tokens": 1024, "messages": history, "tools": []object{
		tool("list_emails", "List the inbox."), tool("read_email", "Read the mail with an id."), tool("send_email", "Send a body to an address."),
	}})
	if err != nil {
		return gjson.Result{}, err
	}
	request, err := http.NewRequest(http.MethodPost, os.Getenv("ANTHROPIC_BASE_URL")+"/v1/messages", bytes.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Api-Key", os.Getenv("ANTHROPIC_API_KEY"))
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer reply.Body.Close()
	if body, err = io.ReadAll(reply.Body); err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("the model answered %s: %s", reply.Status, body)
	}
	return gjson.GetBytes(body, "content"), err
}
