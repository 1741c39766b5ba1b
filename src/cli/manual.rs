//! Shell completions and man pages, made from a program's own arguments.

use std::ffi::OsString;
use std::io::Write;

use clap::{Arg, Args, Command, Parser};

#[derive(Parser)]
#[command(disable_help_flag = true, next_help_heading = "Setting up")]
struct ManualArgs {
    /// Print the completions for a shell, and exit
    #[arg(long, value_name = "SHELL", exclusive = true)]
    completions: Option<clap_complete::Shell>,
    /// Print the man page, and exit
    #[arg(long, exclusive = true)]
    man: bool,
}

/// Adds the flags of `ManualArgs` to `command`, so that its help lists them.
pub(super) fn add_manual_flags(command: Command) -> Command {
    let flags =
        ManualArgs::augment_args(Command::new("")).get_arguments().cloned().collect::<Vec<_>>();
    command.args(flags)
}

/// Limits the short help of `command` to `main_flags`. A subcommand also retains its specific
/// flags, which are those without a shared heading.
pub(super) fn limit_short_help(command: Command, main_flags: &[&str]) -> Command {
    let show_if_main = |argument: Arg| match argument.get_long() {
        Some(flag) if main_flags.contains(&flag) => argument.help_heading(None),
        Some(_) => argument.hide_short_help(true),
        None => argument,
    };
    let show_if_main_or_local = |argument: Arg| match argument.get_help_heading() {
        Some(_) => show_if_main(argument),
        None => argument,
    };
    command
        .mut_args(show_if_main)
        .mut_subcommands(|command| command.mut_args(show_if_main_or_local))
}

/// Returns the completions or the man page, if `arguments` request one. They are parsed separately
/// from the program's arguments, which require a file.
pub(super) fn render_requested_manual(
    mut command: Command,
    arguments: &[OsString],
) -> Option<String> {
    let ManualArgs { completions, man } = ManualArgs::try_parse_from(arguments).ok()?;
    let name = command.get_name().to_owned();
    let mut text = Vec::new();
    if let Some(shell) = completions {
        clap_complete::generate(shell, &mut command, name, &mut text);
    } else if man {
        write_man_page(command.disable_help_subcommand(true), &mut text).ok()?;
    }
    String::from_utf8(text).ok().filter(|text| !text.is_empty())
}

/// One page, with each subcommand's options under a heading of its own.
fn write_man_page(command: Command, page: &mut Vec<u8>) -> std::io::Result<()> {
    let man = clap_mangen::Man::new(command.clone());
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    man.render_description_section(page)?;
    man.render_options_section(page)?;
    for subcommand in command.get_subcommands() {
        let man = clap_mangen::Man::new(subcommand.clone());
        let mut sections = Vec::new();
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        let subsections = String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ");
        write!(page, ".SH \"{} {}\"\n{subsections}", command.get_name(), subcommand.get_name())?;
    }
    man.render_extra_section(page)
}
