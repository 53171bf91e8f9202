/* MILC's headers ask for the application's action. The plug-in serves all that have fat and long links, whose
 * types are alike. */
#define FN_TYPE 1
#define HISQ 2
#define FERM_ACTION HISQ
