//! The editor server.

mod convert;
mod fields;
mod hover;
mod project;
mod server;

use std::path::Path;

use lsp_server::{Connection, Message};
use serde_json::json;
use server::Server;

use crate::config::Error;
use crate::config_file::Settings;

/// The settings that hold in a directory.
pub type Configure<'a> = &'a dyn Fn(&Path) -> Result<Settings, Error>;

pub fn serve(configure: Configure) -> Result<(), Error> {
    let failed = |error: &dyn std::fmt::Display| Error::about("the connection to the editor", error);
    let (connection, threads) = Connection::stdio();
    let (id, client) = connection.initialize_start().map_err(|error| failed(&error))?;
    let greeting = json!({
        "serverInfo": {"name": "vpalint", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            "hoverProvider": true,
        },
    });
    connection.initialize_finish(id, greeting).map_err(|error| failed(&error))?;
    // A closed connection ends the loop below.
    let mut server = Server::new(|message| _ = connection.sender.send(message), configure);
    if client["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        server.watch_files();
    }
    for message in &connection.receiver {
        match message {
            Message::Request(request)
                if connection.handle_shutdown(&request).map_err(|error| failed(&error))? =>
            {
                break;
            }
            Message::Request(request) => server.answer(request),
            Message::Notification(notification) => server.hear(notification),
            Message::Response(_) => {}
        }
        // Keystrokes that arrived during a check are taken together.
        if connection.receiver.is_empty() {
            server.publish();
        }
    }
    drop(server);
    drop(connection);
    threads.join().map_err(|error| failed(&error))
}
