"""Drives dsh with DeepSeek Harness's own SDK."""
import sys
import threading

from deepseek_harness import DeepSeekHarness

binary, patch = sys.argv[1:]

with DeepSeekHarness(dsh_bin=binary, max_tokens=777, shutdown_timeout_seconds=30) as harness:
    result = harness.run("First", session_id="kept")
    print(result.final_response, result.finish_reason, sorted({n.method for n in result.notifications}))

with DeepSeekHarness(dsh_bin=binary, patches=(patch,), shutdown_timeout_seconds=30) as harness:
    session, client = harness.resume_session("kept"), harness.client
    print("cwd", session.get_working_directory())
    threading.Thread(target=lambda: client.respond(client.next_request().id, {"outcome": "allowed-once"})).start()
    print(session.run("Second").final_response)

    def cancel(notification):
        if notification.payload.get("event", {}).get("type") == "assistant/chunk":
            client.notify("session/cancel", {"sessionId": "kept"})

    print(session.run("Third", on_notification=cancel).finish_reason)
