package conformance

import (
	"encoding/json"
	"fmt"
	"strings"
)

func (a answer) ending(stop, calls, long, filtered string) string {
	switch {
	case a.long:
		return long
	case a.filtered:
		return filtered
	case len(a.calls) > 0:
		return calls
	}
	return stop
}

func halves(s string) []string { return []string{s[:len(s)/2], s[len(s)/2:]} }

func chatFrames(a answer, seal string) (frames []any) {
	delta := func(d object) { frames = append(frames, object{"choices": []object{{"index": 0, "delta": d}}}) }
	if a.thought != "" {
		delta(object{"reasoning_content": a.thought, "encrypted_content": seal})
	}
	for _, piece := range a.text {
		delta(object{"content": piece})
	}
	for i, c := range a.calls {
		delta(object{"tool_calls": []object{{"index": i, "id": c.id, "function": object{"name": c.name}}}})
		for _, piece := range halves(c.arguments) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	return append(frames, object{
		"choices": []object{{"delta": object{}, "finish_reason": a.ending("stop", "tool_calls", "length", "content_filter")}},
		"usage":   object{"prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": object{"cached_tokens": 90}},
	})
}

func chatFailure(kind, message string) any {
	return object{"error": object{"type": kind, "message": message}}
}

func readChat(body object, _ string) ([]string, string, error) {
	p := newPairing()
	for _, m := range objects(body["messages"]) {
		if m["role"] == "tool" {
			p.require(text(m["content"]) != "", "a tool's message holds only text")
			p.result(text(m["tool_call_id"]), m["content"])
			continue
		}
		if p.settled(); m["reasoning_content"] != nil {
			p.require(m["encrypted_content"] == "sealed", "another model's reasoning")
			p.history = append(p.history, "("+text(m["reasoning_content"])+")")
		}
		if m["tool_calls"] == nil || strings.TrimSpace(contents(m["content"])) != "" {
			p.say(text(m["role"]), m["content"])
		}
		for _, c := range objects(m["tool_calls"]) {
			function := c["function"].(object)
			p.call(text(c["id"]), text(function["name"]), text(function["arguments"]))
		}
	}
	p.settled()
	return p.history, "sealed", p.err
}

func responseFrames(a answer, seal string) []any {
	frames, output := []any{object{"type": "response.created", "response": object{"status": "in_progress", "error": nil}}}, []object{}
	add := func(start, end object, event string, pieces ...string) {
		at := len(output)
		id := fmt.Sprintf("item_%d_%s", at, seal)
		start["id"], end["id"], end["type"], output = id, id, start["type"], append(output, end)
		frames = append(frames, object{"type": "response.output_item.added", "output_index": at, "item": start})
		for _, piece := range pieces {
			frames = append(frames, object{"type": "response." + event + ".delta", "output_index": at, "item_id": id, "delta": piece, "sequence_number": len(frames)})
		}
		frames = append(frames, object{"type": "response.output_item.done", "output_index": at, "item": end})
	}
	if a.thought != "" {
		add(object{"type": "reasoning"}, object{"encrypted_content": seal, "summary": []object{{"type": "summary_text", "text": a.thought}}},
			"reasoning_summary_text", halves(a.thought)...)
	}
	if a.text != nil {
		add(object{"type": "message"}, object{"phase": a.ending("final_answer", "commentary", "", ""),
			"content": []object{{"type": "output_text", "text": strings.Join(a.text, "")}}}, "output_text", a.text...)
	}
	for _, c := range a.calls {
		add(object{"type": "function_call", "call_id": c.id, "name": c.name, "arguments": ""},
			object{"call_id": c.id, "name": c.name, "arguments": c.arguments}, "function_call_arguments", halves(c.arguments)...)
	}
	response := object{"status": "completed", "output": output, "incomplete_details": nil,
		"usage": object{"input_tokens": 100, "output_tokens": 5, "input_tokens_details": object{"cached_tokens": 90}}}
	if reason := a.ending("", "", "max_output_tokens", "content_filter"); reason != "" {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	return append(frames, object{"type": "response." + text(response["status"]), "response": response})
}

func responseFailure(kind, message string) any {
	return object{"type": "response.failed", "response": object{"status": "failed", "error": object{"code": kind, "message": message}}}
}

func readResponses(body object, salt string) ([]string, string, error) {
	p, input, seal := newPairing(), objects(body["input"]), digest("responses", salt)
	p.require(body["store"] == false && body["previous_response_id"] == nil, "the request is not stateless")
	for i, item := range input {
		if id := text(item["id"]); id != "" {
			p.require(strings.HasSuffix(id, seal) || item["type"] == "reasoning", "Item with id '%s' not found", id)
		}
		switch item["type"] {
		case "reasoning":
			p.require(item["encrypted_content"] == seal, "The encrypted content for item %s could not be verified.", item["id"])
			p.require(i+1 < len(input) && input[i+1]["id"] != nil, "Item of type 'reasoning' was provided without its required following item.")
			p.history = append(p.history, "("+contents(item["summary"])+")")
		case "function_call":
			p.call(text(item["call_id"]), text(item["name"]), text(item["arguments"]))
		case "function_call_output":
			p.result(text(item["call_id"]), item["output"])
		default:
			p.say(text(item["role"]), item["content"])
		}
	}
	p.settled()
	return p.history, seal, p.err
}

func messageFrames(a answer, seal string) []any {
	frames, index := []any{
		object{"type": "message_start", "message": object{"content": []any{}, "usage": object{"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1}}},
		object{"type": "ping"},
	}, 0
	add := func(block object, kind, field string, pieces ...string) {
		frames = append(frames, object{"type": "content_block_start", "index": index, "content_block": block})
		for _, piece := range pieces {
			frames = append(frames, object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, field: piece}})
		}
		if block["type"] == "thinking" {
			frames = append(frames, object{"type": "content_block_delta", "index": index, "delta": object{"type": "signature_delta", "signature": digest(seal, a.thought)}})
		}
		frames, index = append(frames, object{"type": "content_block_stop", "index": index}), index+1
	}
	if a.thought != "" {
		add(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", halves(a.thought)...)
	}
	if a.text != nil {
		add(object{"type": "text", "text": ""}, "text_delta", "text", a.text...)
	}
	for _, c := range a.calls {
		add(object{"type": "tool_use", "id": c.id, "name": c.name, "input": object{}}, "input_json_delta", "partial_json", halves(c.arguments)...)
	}
	reason := a.ending("end_turn", "tool_use", "max_tokens", "refusal")
	return append(frames, object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": object{"output_tokens": 5}}, object{"type": "message_stop"})
}

func messageFailure(kind, message string) any {
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}

// unmark removes cache marks, which are no part of a prefix, and counts them.
func unmark(blocks any) (marks int) {
	for _, block := range objects(blocks) {
		if marks += unmark(block["content"]); block["cache_control"] != nil {
			delete(block, "cache_control")
			marks++
		}
	}
	return marks
}

// readMessages binds each thinking block to all that comes before its message.
func readMessages(body object, salt string) ([]string, string, error) {
	p, messages := newPairing(), objects(body["messages"])
	sealAt := func(i int) string { return digest(salt, body["system"], body["tools"], messages[:i]) }
	p.require(unmark(body["tools"])+unmark(body["system"])+unmark(body["messages"]) <= 4 && body["max_tokens"] != nil, "too many cache marks, or no max_tokens")
	p.require(len(messages) > 0 && messages[0]["role"] == "user" && messages[len(messages)-1]["role"] == "user", "the user must speak first and last")
	for i, m := range messages {
		blocks := objects(m["content"])
		p.require(len(blocks) > 0, "an empty message")
		for j, b := range blocks {
			switch b["type"] {
			case "thinking":
				p.require(b["signature"] == digest(sealAt(i), b["thinking"]) && j+1 < len(blocks),
					"messages.%d.content.%d: Invalid `signature` in `thinking` block. The block is bound to a different conversation.", i, j)
				p.history = append(p.history, "("+text(b["thinking"])+")")
			case "tool_use":
				input, _ := json.Marshal(b["input"])
				p.call(text(b["id"]), text(b["name"]), string(input))
			case "tool_result":
				p.result(text(b["tool_use_id"]), b["content"])
			default:
				p.say(text(m["role"]), []any{b})
			}
		}
		if m["role"] == "user" {
			p.settled()
		}
	}
	return p.history, sealAt(len(messages)), p.err
}
