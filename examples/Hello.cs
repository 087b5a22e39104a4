// The native client from C#: joins meadow, says a line, and prints it as it comes back.
//
//   mcs examples/Hello.cs -out:build/native/Hello.exe
//   LD_LIBRARY_PATH=build/native mono build/native/Hello.exe http://127.0.0.1:7777
using System;
using System.Runtime.InteropServices;
using System.Threading;

static class Tellus {
    const string Library = "tellus-client";
    const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

    public enum State { Waiting, NeedsToken, Connecting, Connected, Ended }
    public enum Notice { State, Ready, Enter, Change, Leave, Event, Answer, Refusal, Match, Scene, Verdict }

    public struct Value {
        public int Tag;
        public uint Count;
        public double Number;
        public ulong Entity;
        public IntPtr Text, Items, Layout;
    }

    public struct Error {
        public int Status;
        [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 256)] public string Message;
    }

    public struct Options {
        [MarshalAs(Utf8)] public string Url, Name, Credential;
        public Listener Listener;
        public IntPtr Context;
        public double Delay;
        [MarshalAs(Utf8)] public string Scene, SceneType;
    }

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate void Listener(IntPtr context, Notice notice, ulong subject, IntPtr text,
                                  ref Value value);

    [DllImport(Library)] public static extern IntPtr tl_native_create(ref Options options, out Error error);
    [DllImport(Library)] public static extern void tl_native_destroy(IntPtr native);
    [DllImport(Library)] public static extern State tl_native_update(IntPtr native);
    [DllImport(Library)] public static extern void tl_native_put_text(IntPtr native, string field, [MarshalAs(Utf8)] string text);
    [DllImport(Library)] public static extern uint tl_native_send(IntPtr native, string command, out Error error);
    [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
    public static extern bool tl_value_named(ref Value map, string key, out Value item);
}

static class Hello {
    // A field, so that the collector keeps the delegate for as long as the library may call it.
    static readonly Tellus.Listener listener = OnNotice;
    static IntPtr native;
    static bool heard;

    static void OnNotice(IntPtr context, Tellus.Notice notice, ulong subject, IntPtr pointer,
                         ref Tellus.Value value) {
        string text = Marshal.PtrToStringUTF8(pointer);
        Tellus.Value line;
        Tellus.Error error;
        if (notice == Tellus.Notice.State) {
            Console.WriteLine("{0} {1}", (Tellus.State)subject, text);
        } else if (notice == Tellus.Notice.Ready) {
            Tellus.tl_native_put_text(native, "text", "Hello from C♯");
            if (Tellus.tl_native_send(native, "say", out error) == 0) Console.WriteLine(error.Message);
        } else if (notice == Tellus.Notice.Event && Tellus.tl_value_named(ref value, "text", out line)) {
            Console.WriteLine("{0}: {1}", text, Marshal.PtrToStringUTF8(line.Text));
            heard = true;
        }
    }

    static int Main(string[] args) {
        string url = args.Length > 0 ? args[0] : "http://127.0.0.1:7777";
        var options = new Tellus.Options { Url = url, Name = "Ann", Listener = listener };
        Tellus.Error error;
        native = Tellus.tl_native_create(ref options, out error);
        if (native == IntPtr.Zero) {
            Console.WriteLine(error.Message);
            return 2;
        }
        while (!heard && Tellus.tl_native_update(native) != Tellus.State.Ended) Thread.Sleep(16);
        Tellus.tl_native_destroy(native);
        return heard ? 0 : 1;
    }
}
