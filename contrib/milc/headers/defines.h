/* MILC's headers ask for the application's own macros. None of them bears on what the plug-in uses. */
