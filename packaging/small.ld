/* How `make` lays out `hexis` on Linux. The program works the same without it. */
SECTIONS {
  /* A program that aborts on a panic, and has no symbols for a backtrace, never reads these 1.4 MiB. */
  /DISCARD/ : { *(.eh_frame) }

  /* Linux maps code 64 KiB at a time, so a node would hold whatever lies among the code that it runs.
     These are the other commands, and the crates that a node needs seldom or never. */
  .text.commands : {
    *(
      .text._ZN9hexis_cli8commands* .text._ZN9hexis_cli6client*
      .text._ZN*[0-9$]ureq[0-9.]* .text._ZN*[0-9$]ureq_proto[0-9.]* .text._ZN*[0-9$]http[0-9.]*
      .text._ZN*[0-9$]hexis_contract[0-9.]* .text._ZN*[0-9$]hexis_audit[0-9.]* .text._ZN*[0-9$]hexis_archive[0-9.]*
      .text._ZN*[0-9$]hexis_transfer[0-9.]* .text._ZN12hexis_daemon7presets* .text._ZN12hexis_daemon11policy_file5apply*
      .text._ZN*[0-9$]tungstenite[0-9.]* .text._ZN*[0-9$]tokio_tungstenite[0-9.]* .text._ZN*[0-9$]hexis_net[0-9.]*
      .text._ZN*[0-9$]tokio_rustls[0-9.]* .text._ZN*[0-9$]webpki[0-9.]* .text._ZN*[0-9$]indicatif[0-9.]*
      .text._ZN*[0-9$]hexis_dashboard[0-9.]* .text._ZN*[0-9$]hexis_skills[0-9.]* .text._ZN*[0-9$]idna[0-9.]*
      .text._ZN*[0-9$]rmcp[0-9.]* .text._ZN*[0-9$]hexis_mcp[0-9.]* .text._ZN*[0-9$]serde[0-9.]*
      .text._ZN*[0-9$]serde_path_to_error[0-9.]*
      .text._ZN*[0-9$]reqwest[0-9.]* .text._ZN*[0-9$]hyper[0-9.]* .text._ZN*[0-9$]hyper_util[0-9.]*
      .text._ZN*[0-9$]axum[0-9.]* .text._ZN*[0-9$]url[0-9.]*
      .text._ZN*[0-9$]rustyline[0-9.]* .text._ZN*[0-9$]crossterm[0-9.]* .text._ZN*[0-9$]clap_complete[0-9.]*
      .text._ZN*[0-9$]clap_mangen[0-9.]*
      .text._ZN*[0-9$]libyaml_rs[0-9.]* .text._ZN*[0-9$]yaml_serde[0-9.]* .text._ZN*[0-9$]toml_edit[0-9.]*
      .text._ZN*[0-9$]age[0-9.]* .text._ZN*[0-9$]ml_kem[0-9.]* .text._ZN*[0-9$]fluent_bundle[0-9.]*
      .text._ZN*[0-9$]fluent_syntax[0-9.]* .text._ZN*[0-9$]miniz_oxide[0-9.]*
    )
  }
} INSERT AFTER .text;
