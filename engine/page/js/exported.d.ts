/** The value of the bundle as an expression. The build declares it. */
declare let exported: unknown;
