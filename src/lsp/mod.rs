//! The editor server.

mod convert;
mod fields;
mod hover;
mod project;
mod server;

use std::io::{self, ErrorKind};
use std::sync::mpsc::{Receiver, channel};

use lsp_server::{ErrorCode, Message, Response};
use serde_json::{Value, json};
use server::Server;

use project::Configure;

/// Whether the editor asked for a shutdown before it left.
pub fn serve(configure: Configure) -> bool {
    // An editor that is gone closes the input too, which ends the loop.
    let send = |message: Message| _ = message.write(&mut io::stdout().lock());
    let mut server = Server::new(send, configure);
    let (mut can_watch, mut is_shut_down) = (false, false);
    let messages = read_messages();
    // Keystrokes that arrived during a check are taken together.
    while let Ok(message) = messages.try_recv().or_else(|_| {
        server.publish();
        messages.recv()
    }) {
        match message {
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Request(request) if is_shut_down => {
                send(
                    Response::new_err(request.id, ErrorCode::InvalidRequest as i32, "shut down".into())
                        .into(),
                );
            }
            Message::Request(request) if request.method == "initialize" => {
                let workspace = &request.params["capabilities"]["workspace"];
                can_watch = workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true;
                send(Response::new_ok(request.id, greeting()).into());
            }
            Message::Request(request) if request.method == "shutdown" => {
                server.publish();
                is_shut_down = true;
                send(Response::new_ok(request.id, ()).into());
            }
            Message::Request(request) => server.answer(request),
            Message::Notification(notification) if notification.method == "initialized" && can_watch => {
                server.watch_files()
            }
            Message::Notification(notification) if !is_shut_down => server.hear(notification),
            _ => {}
        }
    }
    is_shut_down
}

/// One that is no valid JSON, as with half an emoji in a buffer, is dropped.
fn read_messages() -> Receiver<Message> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        loop {
            match Message::read(&mut io::stdin().lock()) {
                Ok(Some(message)) => _ = sender.send(message),
                Err(error) if error.kind() == ErrorKind::InvalidData => {}
                Ok(None) | Err(_) => break,
            }
        }
    });
    receiver
}

fn greeting() -> Value {
    json!({
        "serverInfo": {"name": "vpalint", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            "hoverProvider": true,
        },
    })
}
