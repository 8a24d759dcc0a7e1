stria_commands(cli_store
  SOURCES backup.cpp restore.cpp result_summary.cpp result_table.cpp results_command.cpp backup_commands.cpp
  LINKS daemon_store proto_config proto_report proto_rpc)
