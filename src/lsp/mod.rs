//! Serves an editor over the Language Server Protocol. This file holds the message loop.

mod actions;
mod chart;
mod completion;
mod config_mistake;
mod convert;
mod cursor;
mod fields;
mod hover;
mod links;
mod nesting;
mod outline;
mod patch;
mod patched;
mod project;
mod schema_field;
mod server;
mod stand_in;
mod transport;

use std::io;
use std::sync::mpsc::{Receiver, channel};

use lsp_server::{ErrorCode, Message, Response};
use serde_json::{Value, json};
use server::Server;

use project::Configure;

/// Serves the editor until it leaves, and tells whether it asked for a shutdown first.
pub fn serve(configure: Configure) -> bool {
    // A failed write is ignored: an editor that is gone closes the input too, which ends the loop.
    let send = |message: Message| {
        message.write(&mut io::stdout().lock()).ok();
    };
    let mut server = Server::new(send, configure);
    let mut can_watch = false;
    let mut is_shut_down = false;
    let messages = read_messages();
    // Files are checked only when no message is waiting, so the keystrokes that arrived during a
    // check are taken together.
    while let Ok(message) = messages.try_recv().or_else(|_| {
        server.publish();
        messages.recv()
    }) {
        match message {
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Request(request) if is_shut_down => {
                send(
                    Response::new_err(
                        request.id,
                        ErrorCode::InvalidRequest as i32,
                        "shut down".into(),
                    )
                    .into(),
                );
            }
            Message::Request(request) if request.method == "initialize" => {
                let workspace = &request.params["capabilities"]["workspace"];
                can_watch = workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true;
                send(Response::new_ok(request.id, initialize_result()).into());
            }
            Message::Request(request) if request.method == "shutdown" => {
                server.publish();
                is_shut_down = true;
                send(Response::new_ok(request.id, ()).into());
            }
            Message::Request(request) => server.handle_request(request),
            Message::Notification(notification)
                if notification.method == "initialized" && can_watch =>
            {
                server.watch_files()
            }
            Message::Notification(notification) if !is_shut_down => {
                server.handle_notification(notification)
            }
            _ => {}
        }
    }
    is_shut_down
}

/// Reads standard input on a thread of its own, so that the loop can see whether a message is
/// waiting.
fn read_messages() -> Receiver<Message> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        while let Some(message) = transport::read(&mut io::stdin().lock()) {
            sender.send(message).ok();
        }
    });
    receiver
}

fn initialize_result() -> Value {
    json!({
        "serverInfo": {"name": "vpalint", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            "hoverProvider": true,
            "completionProvider": {"triggerCharacters": ["\"", "."]},
            "definitionProvider": true,
            "referencesProvider": true,
        },
    })
}
