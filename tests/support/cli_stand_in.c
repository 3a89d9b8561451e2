/* Takes the place of Db2's CLI library under the real ibm_db, and hands each call to cli_stand_in.py. */
extern int PyGILState_Ensure(void);
extern void PyGILState_Release(int);
extern void PyErr_Fetch(void **, void **, void **);
extern void PyErr_Restore(void *, void *, void *);

int (*handler)(const char *name, long *arguments);

static short forward(const char *name, long *arguments) {
    /* The driver goes on calling after it has set its exception, which must outlive the call. */
    void *type, *value, *traceback;
    int state = PyGILState_Ensure();
    PyErr_Fetch(&type, &value, &traceback);
    short code = handler(name, arguments);
    PyErr_Restore(type, value, traceback);
    PyGILState_Release(state);
    return code;
}

/* Every argument of CLI is an integer or a pointer, and no call has more than ten. */
#define CALL(name) \
    short name(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) { \
        long arguments[] = {a, b, c, d, e, f, g, h, i, j}; \
        return forward(#name, arguments); \
    }

CALL(SQLAllocHandle) CALL(SQLFreeHandle) CALL(SQLFreeStmt) CALL(SQLGetDiagRec) CALL(SQLGetDiagField)
CALL(SQLConnectW) CALL(SQLDriverConnectW) CALL(SQLDisconnect) CALL(SQLEndTran) CALL(SQLGetInfo) CALL(SQLGetFunctions)
CALL(SQLSetEnvAttr) CALL(SQLSetConnectAttr) CALL(SQLSetConnectAttrW) CALL(SQLGetConnectAttr)
CALL(SQLSetStmtAttr) CALL(SQLSetStmtAttrW) CALL(SQLGetStmtAttr) CALL(SQLSetDescField)
CALL(SQLExecDirect) CALL(SQLExecDirectW) CALL(SQLPrepareW) CALL(SQLExecute) CALL(SQLRowCount)
CALL(SQLNumParams) CALL(SQLDescribeParam) CALL(SQLBindParameter) CALL(SQLParamData) CALL(SQLPutData)
CALL(SQLNumResultCols) CALL(SQLDescribeCol) CALL(SQLColAttribute) CALL(SQLColAttributes)
CALL(SQLBindCol) CALL(SQLFetch) CALL(SQLFetchScroll) CALL(SQLGetData)
